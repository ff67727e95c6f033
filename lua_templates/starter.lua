-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent observes itself on the left side: x runs from 0 to 800, the net is at 400, and y
-- points up. Its observations are ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches().

--- states
local GRAVITY, HEAD_HEIGHT, WALL, NET = 0.287, 220, 31.5, 400 -- as they apply to the ball's centre
local DISTANCE_BINS, DISTANCE_WIDTH, DISTANCE_OFFSET = 17, 12, 100 -- the offset puts 0 into the middle bin
local POSITION_BINS, POSITION_WIDTH = 6, 60

-- bin(value, width, count) returns the number, from 1 to count, of the bin of that width that contains the value.
local function bin_distance(target_x)
  return bin(target_x - posx() + DISTANCE_OFFSET, DISTANCE_WIDTH, DISTANCE_BINS)
end

-- Returns an integer from 1. `loop` is RALLY, SERVE_READY, SERVE_NOT_READY or OPPONENT_SERVES.
local function state_of(loop)
  local discriminant = math.max(bspeedy() ^ 2 + 2 * GRAVITY * (bally() - HEAD_HEIGHT), 0)
  local frames_to_land = (bspeedy() + math.sqrt(discriminant)) / GRAVITY
  local landing_x = WALL + math.abs(ballx() + bspeedx() * frames_to_land - WALL)
  if loop == SERVE_READY then return bin_distance(ballx()) end -- 1 to 17
  if loop ~= RALLY or landing_x > NET then return DISTANCE_BINS + bin(posx(), POSITION_WIDTH, POSITION_BINS) end -- 18 to 23
  return DISTANCE_BINS + POSITION_BINS + bin_distance(landing_x) -- 24 to 40
end

-- Optional: returns the name of a state, for the Q-table, the report and the replay.
local function name_state(state)
  if state <= DISTANCE_BINS then return "serving, distance bin " .. state end
  if state <= DISTANCE_BINS + POSITION_BINS then return "waiting, position bin " .. state - DISTANCE_BINS end
  return "ball coming, distance bin " .. state - DISTANCE_BINS - POSITION_BINS
end

--- actions
local ACTIONS = {"left", "stay", "right", "jump"}

-- Called in every frame, with an index into ACTIONS.
local function press(action)
  if action == 1 then left() elseif action == 3 then right() elseif action == 4 then jump() end
end

--- reward
-- Returns the reward for the step that has just ended. `result` is "won" or "lost" after a point, and otherwise nil.
-- The three constants are the config's win_reward, lose_reward and step_reward.
local function reward_of(result)
  return result == "won" and WIN_REWARD or result == "lost" and LOSE_REWARD or STEP_REWARD
end
