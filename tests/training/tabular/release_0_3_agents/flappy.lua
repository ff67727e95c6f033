-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent sees itself in the left court: x runs from 0 to 800, the net is at 400, and y
-- points up. ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches() tell what it sees.

--- states
-- The digits are serving (2), the ball's distance across (41) and its height above the blob (16).
local function distance_state(loop)
  local state = loop == SERVE_READY and 1 or 0
  state = state * 41 + bin(ballx() - posx() + 246, 12, 41) - 1
  return state * 16 + bin(bally() - posy(), 40, 16)
end
local state_of = distance_state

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
-- A point ends the episode, as the bird's death does. Nothing is learned from what follows it.
local function experience(row, action, reward, next_row, point_is_over)
  if row.state ~= 0 then learn(row, action, reward, next_row) end
  if point_is_over then end_generation() end
end
