-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent sees itself in the left court: x runs from 0 to 800, the net is at 400, and y
-- points up. ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches() tell what it sees.

--- states
local atan2 = math.atan2 or math.atan

-- Table 3: a number with the digits loop (7), posx (4), posy (5), ballx (10), bally (7) and direction (8).
local function state_of(loop)
  local direction = math.deg(atan2(bspeedy() + 0.0, bspeedx() + 0.0)) % 360 -- adding 0 turns -0 into 0
  local state = loop - 1
  state = state * 4 + bin(posx(), 89.375, 4) - 1
  state = state * 5 + bin(posy(), 78.8, 5) - 1
  state = state * 10 + bin(ballx(), 80, 10) - 1
  state = state * 7 + bin(bally(), 85.714, 7) - 1
  return state * 8 + bin(direction, 45, 8)
end

--- actions
local ACTIONS = {"left", "stay", "right", "jump left", "jump", "jump right"}

local function press(action)
  if action % 3 == 1 then left() elseif action % 3 == 0 then right() end
  if action > 3 then jump() end
end

--- reward
-- For the step that has just ended. `result` is "won" or "lost" after a point, and otherwise nil.
local function reward_of(result)
  return result == "won" and WIN_REWARD or result == "lost" and LOSE_REWARD or STEP_REWARD
end

--- explore
-- Algorithm 3: any action.
local function explore(row)
  return random(row.actions)
end

--- experience
-- Learns at once. A generation lasts one point.
local function experience(row, action, reward, next_row, point_is_over)
  learn(row, action, reward, next_row)
  if point_is_over then end_generation() end
end
