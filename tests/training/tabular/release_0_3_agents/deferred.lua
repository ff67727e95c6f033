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
-- Algorithm 3: any action.
local function explore(row)
  return random(row.actions)
end

--- experience
-- Steps wait in a queue until the point is over. Then all are learned, and the generation ends.
local queued_rows, queued_actions, queued_rewards, queued = {}, {}, {}, 0

local function experience(row, action, reward, next_row, point_is_over)
  if not point_is_over then
    queued = queued + 1
    queued_rows[queued], queued_actions[queued], queued_rewards[queued] = row, action, reward
    return
  end
  queued_rows[queued + 1] = row
  for i = 1, queued do learn(queued_rows[i], queued_actions[i], queued_rewards[i], queued_rows[i + 1]) end
  learn(row, action, reward, next_row)
  queued = 0
  end_generation()
end
