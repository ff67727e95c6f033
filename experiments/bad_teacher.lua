-- Bad advice: it serves, and then runs from the ball.
function OnServe(ready)
  moveto(ballx() - 20)
  jump()
end
function OnOpponentServe() moveto(0) end
function OnGame() moveto(ballx() < 180 and 360 or 0) end
