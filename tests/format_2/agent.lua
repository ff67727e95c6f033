-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent sees itself in the left court: x runs from 0 to 800, the net is at 400, and y
-- points up. ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches() tell what it sees.

--- states
local GRAVITY, HEAD_HEIGHT, WALL, NET = 0.287, 220, 31.5, 400

-- Returns a whole number from 1. `loop` is RALLY, SERVE_READY, SERVE_NOT_READY or OPPONENT_SERVES.
-- bin(value, width, count) cuts a value into bins of that width, numbered from 1 to count.
local function state_of(loop)
  local drop = math.max(bspeedy() ^ 2 + 2 * GRAVITY * (bally() - HEAD_HEIGHT), 0)
  local frames = (bspeedy() + math.sqrt(drop)) / GRAVITY
  local landing = WALL + math.abs(ballx() + bspeedx() * frames - WALL)
  if loop == SERVE_READY then return bin(ballx() - posx() + 100, 12, 17) end -- 1 to 17
  if loop ~= RALLY or landing > NET then return 17 + bin(posx(), 60, 6) end -- 18 to 23
  return 23 + bin(landing - posx() + 100, 12, 17) -- 24 to 40
end

--- actions
local ACTIONS = {"left", "stay", "right", "jump"}

-- Called in every frame, with an action's number in that list.
local function press(action)
  if action == 1 then left() elseif action == 3 then right() elseif action == 4 then jump() end
end

--- reward
-- For the step that has just ended. `result` is "won" or "lost" after a point, and otherwise nil.
-- The three constants are the config's win_reward, lose_reward and step_reward.
local function reward_of(result)
  return result == "won" and WIN_REWARD or result == "lost" and LOSE_REWARD or STEP_REWARD
end
