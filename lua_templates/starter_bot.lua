-- A bot for Blobby Volley 2. It runs on game 1.0 and 1.1.x. Every function and constant is in docs/bot-api.md.
--
-- The game calls one of the three On... functions in each frame, 75 times a second. The bot always observes itself on
-- the left side: x runs from its back wall at 0 to the net at 400, and y points up from the ground at 100.

local WAITING_X = 200      -- where to stand while the opponent has the ball
local HIT_OFFSET = 24      -- how far behind the ball to stand. A larger offset gives a flatter shot
local HEAD_HEIGHT = 220    -- the height of a ball that rests on a standing blob
local NET_X = 400

-- Game 1.0 has only debug(), which prints one number. Game 1.1.x has only print().
local print_number = debug or print

-- Simulates the ball, frame by frame, until it falls to HEAD_HEIGHT. Returns its x there.
local function predict_landing_x()
  local x, y, vx, vy = ballx(), bally(), bspeedx(), bspeedy()
  while y > HEAD_HEIGHT or vy > 0 do
    x, y, vy = x + vx, y + vy + CONST_BALL_GRAVITY / 2, vy + CONST_BALL_GRAVITY
    local net_distance = math.abs(x - NET_X)
    local hits_wall = net_distance > NET_X - CONST_BALL_RADIUS and (x - NET_X) * vx > 0
    local hits_net = net_distance < CONST_BALL_RADIUS + CONST_NET_RADIUS and y < CONST_NET_HEIGHT and (x - NET_X) * vx < 0
    if hits_wall or hits_net then vx = -vx end
  end
  return x
end

-- The bot's serve: the ball is at rest above it. Move behind the ball, and jump when less than one step away.
function OnServe(ready)
  local target_x = ballx() - HIT_OFFSET
  moveto(target_x)
  if ready and math.abs(posx() - target_x) < 4 then jump() end
end

function OnOpponentServe()
  moveto(WAITING_X)
end

-- The rally: stand behind the ball's landing position, so that it bounces toward the net.
-- Things to try: jump at a ball near the net, predict bounces off the net's top, aim away from oppx().
function OnGame()
  local landing_x = predict_landing_x()
  -- print_number(landing_x) -- `watch` shows each print at its frame
  -- Random noise of up to 4 keeps the bot from losing the same rally repeatedly.
  if landing_x < NET_X then moveto(landing_x - HIT_OFFSET + math.random(-4, 4)) else moveto(WAITING_X) end
end
