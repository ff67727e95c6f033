-- Littman's soccer. Each player observes itself attacking to the left, toward the goal in rows 2 and 3.
local COLUMN_COUNT, ROW_COUNT = 5, 4
local CELL_COUNT = COLUMN_COUNT * ROW_COUNT
local GOAL_TOP, GOAL_BOTTOM = 2, 3
local NORTH, SOUTH, FORWARD, BACK, STAND = 1, 2, 3, 4, 5
local DX, DY = {0, 0, -1, 1, 0}, {-1, 1, 0, 0, 0} -- by action
local OPPONENT_OF = {2, 1}
local random = math.random

local x, y = {}, {} -- by player
local ball_holder = 1

local function reset_game()
  x[1], y[1] = 4, 2
  x[2], y[2] = 2, 3
  ball_holder = random(2)
end

-- Returns a mixed-radix number from 0: the player's cell, the opponent's cell, and whether the player has the ball.
-- The second player observes the field rotated by 180 degrees.
local function encode_state(player)
  local opponent = OPPONENT_OF[player]
  local own_cell = (x[player] - 1) * ROW_COUNT + y[player] - 1
  local opponent_cell = (x[opponent] - 1) * ROW_COUNT + y[opponent] - 1
  if player == 2 then own_cell, opponent_cell = CELL_COUNT - 1 - own_cell, CELL_COUNT - 1 - opponent_cell end
  return (own_cell * CELL_COUNT + opponent_cell) * 2 + (ball_holder == player and 1 or 0)
end

-- Returns the cell's x and y.
local function decode_cell(cell)
  return math.floor(cell / ROW_COUNT) + 1, cell % ROW_COUNT + 1
end

-- Returns `player` if it scores with this action, and otherwise nil.
local function move_player(player, action)
  local opponent = OPPONENT_OF[player]
  local sign = player == 1 and 1 or -1
  local new_x, new_y = x[player] + sign * DX[action], y[player] + sign * DY[action]
  local is_past_end_line = new_x < 1 or new_x > COLUMN_COUNT
  if ball_holder == player and action == FORWARD and is_past_end_line and new_y >= GOAL_TOP and new_y <= GOAL_BOTTOM then
    return player
  end
  if new_x == x[opponent] and new_y == y[opponent] then
    ball_holder = opponent
  elseif not is_past_end_line and new_y >= 1 and new_y <= ROW_COUNT then
    x[player], y[player] = new_x, new_y
  end
end

-- Returns the goals of `first` and of `second`. A player that learns also explores. After each step without a goal,
-- the game ends in a draw with `draw_probability`.
local function play_games(first, second, step_count, first_learns, second_learns, draw_probability)
  local goals = {0, 0}
  reset_game()
  for _ = 1, step_count do
    local states = {encode_state(1), encode_state(2)}
    local actions = {first.select_action(states[1], first_learns), second.select_action(states[2], second_learns)}
    local first_mover = random(2)
    local second_mover = OPPONENT_OF[first_mover]
    local scorer = move_player(first_mover, actions[first_mover]) or move_player(second_mover, actions[second_mover])
    local reward = scorer == 1 and 1 or scorer == 2 and -1 or 0
    if first_learns then first.learn_transition(states[1], actions[1], actions[2], reward, encode_state(1)) end
    if second_learns then second.learn_transition(states[2], actions[2], actions[1], -reward, encode_state(2)) end
    if scorer then goals[scorer] = goals[scorer] + 1 end
    if scorer or random() < draw_probability then reset_game() end
  end
  return goals[1], goals[2]
end

local function select_random_action()
  return random(#DX)
end

-- With the ball, it runs for the goal and steps around the opponent. Without it, it blocks the way to its own goal.
local function select_scripted_action(state)
  local has_ball = state % 2 == 1
  local cells = math.floor(state / 2)
  local own_x, own_y = decode_cell(math.floor(cells / CELL_COUNT))
  local opponent_x, opponent_y = decode_cell(cells % CELL_COUNT)
  if has_ball then
    local is_blocked = opponent_y == own_y and opponent_x == own_x - 1
    if own_y < GOAL_TOP or own_y > GOAL_BOTTOM or is_blocked then return own_y <= GOAL_TOP and SOUTH or NORTH end
    return FORWARD
  end
  if own_x <= opponent_x and own_x < COLUMN_COUNT then return BACK end
  return opponent_y < own_y and own_y > GOAL_TOP and NORTH or opponent_y > own_y and own_y < GOAL_BOTTOM and SOUTH or STAND
end

return play_games, {select_action = select_random_action}, {select_action = select_scripted_action}
