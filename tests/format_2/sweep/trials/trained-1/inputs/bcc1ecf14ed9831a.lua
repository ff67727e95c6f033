function OnServe(ready)
  moveto(ballx() - 25)
  if ready and math.abs(ballx() - 25 - posx()) < 4 then jump() end
end
function OnOpponentServe() moveto(150) end
function OnGame()
  moveto(math.min(ballx() + 6 * bspeedx() - 18, 300))
end
