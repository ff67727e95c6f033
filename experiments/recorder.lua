-- Reports all that it perceives in every frame. It plays erratically, so that every kind of bounce and fault occurs.
local SERVE_NOT_READY, SERVE_READY, OPPONENT_SERVE, IN_PLAY = 0, 1, 2, 3 -- identify the entry point in a report
local ESTIMATE_INTERVAL = 50 -- calls between two reports that include the estimators
local MEAN_TACTIC_FRAMES = 25

local call_count = 0
local ball_offset = 0
local is_jumping = false

-- Appends the estimators' results for random arguments to the list `report`.
local function append_estimates(report)
  local function append_values(...)
    local values = {...}
    for index = 1, #values do report[#report + 1] = values[index] end
  end
  local frames = math.random() * 90
  local x = math.random() * 700 + 50
  local y = math.random() * 500 + 150
  append_values(estimx(frames), estimy(math.floor(frames)))
  if simulate then -- game 1.1
    append_values(speedx(0), speedy(0), speedx(1), speedy(1), get_touches(1), get_serving_player())
    append_values(estimate_x_at_y(y))
    append_values(simulate_until(ballx(), bally(), bspeedx(), bspeedy(), "x", x))
  elseif bspeedx() ~= 0 then
    append_values(estimate(), launched(), predictx(frames), predicty(frames), timetoy(y), xaty(y), predictImpact())
    append_values(nextevent())
    append_values(FLAG_BOUNCE)
    append_values(timetox(x))
    append_values(FLAG_BOUNCE)
    append_values(yatx(x))
  end
end

local function play_frame(entry_point)
  call_count = call_count + 1
  -- _FrameReport in fidelity.py names these values.
  local report = {
    ballx(), bally(), bspeedx(), bspeedy(), posx(), posy(), oppx(), oppy(), touches(), getOppScore(), entry_point,
  }
  if call_count % ESTIMATE_INTERVAL == 0 then append_estimates(report) end
  send_report(report)

  if math.random(MEAN_TACTIC_FRAMES) == 1 then
    ball_offset = math.random(-45, 25)
    is_jumping = math.random(3) == 1
  end
  moveto(ballx() + 4 * bspeedx() + ball_offset)
  if is_jumping then jump() end
end

function OnServe(is_ready) play_frame(is_ready and SERVE_READY or SERVE_NOT_READY) end
function OnOpponentServe() play_frame(OPPONENT_SERVE) end
function OnGame() play_frame(IN_PLAY) end

-- The game compares the first speed with uninitialized memory, so the call for a ball at rest is not deterministic.
function OnBounce()
  if bspeedx() ~= 0 then call_count = call_count + 1 end
end
