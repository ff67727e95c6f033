-- A base bot with no skill, for comparison: it serves, and otherwise returns to the middle of its court.
function OnServe(ready)
  moveto(ballx() - 25)
  if ready and math.abs(posx() - ballx() + 25) < 4 then jump() end
end

function OnOpponentServe() moveto(180) end -- tune: off
OnGame = OnOpponentServe
