-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent sees itself in the left court: x runs from 0 to 800, the net is at 400, and y
-- points up. ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches() tell what it sees.

--- reward
-- For the step that has just ended. `result` is "won" or "lost" after a point, and otherwise nil.
local function reward_of(result)
  return result == "won" and WIN_REWARD or result == "lost" and LOSE_REWARD or STEP_REWARD
end

--- explore
-- Algorithm 4: one of the actions that this generation has tried least.
local function explore(row)
  local fewest, actions = math.huge, nil
  for action = 1, row.actions do
    local visits = row[action] and row[action].visits or 0
    if visits < fewest then
      fewest, actions = visits, {action}
    elseif visits == fewest then
      actions[#actions + 1] = action
    end
  end
  return any_of(actions)
end

--- experience
-- A generation ends when every action has been tried in every state seen so far.
local function experience(row, action, reward, next_row)
  learn(row, action, reward, next_row)
  if every_pair_was_tried() then end_generation() end
end
