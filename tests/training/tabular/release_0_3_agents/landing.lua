-- States, actions and reward. The bridge adds the Q-table, the update rule and the saving.
--
-- A line such as `--- states` begins a section, which replaces that part of the config's `template`. A section that you
-- delete is taken from there. The agent sees itself in the left court: x runs from 0 to 800, the net is at 400, and y
-- points up. ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy() and touches() tell what it sees.

--- states
local GRAVITY, HEAD_HEIGHT, WALL, NET = 0.287, 220, 31.5, 400
local AWAY, SERVING, STANDING, IN_THE_AIR = 0, 1, 2, 3

-- The digits are the phase (4), the distance across to where the blob is needed (17), and the time left (6).
local function distance_state(loop)
  local drop = math.max(bspeedy() ^ 2 + 2 * GRAVITY * (bally() - HEAD_HEIGHT), 0)
  local frames = (bspeedy() + math.sqrt(drop)) / GRAVITY
  local place = WALL + math.abs(ballx() + bspeedx() * frames - WALL)
  local phase = posy() > 150 and IN_THE_AIR or STANDING
  if loop == SERVE_READY then
    phase, place, frames = SERVING, ballx(), 0
  elseif loop ~= RALLY or place > NET then
    phase, place, frames = AWAY, posx() + (NET / 2 - posx()) / 2, 0
  end
  return (phase * 17 + bin(place - posx() + 100, 12, 17) - 1) * 6 + bin(frames, 10, 6)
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
