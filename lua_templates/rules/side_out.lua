-- Side-out scoring: only the server scores. If the other side wins the rally, it gets the serve and no point.
__TITLE__ = "Side-out"
__AUTHOR__ = "blobby-bridge"

local MAX_TOUCHES = 3

local function end_rally(loser)
  local winner = opponent(loser)
  local server = servingplayer() == RIGHT_PLAYER and RIGHT_PLAYER or LEFT_PLAYER -- NO_PLAYER in the first rally
  mistake(loser, winner, winner == server and 1 or 0)
end

function OnBallHitsPlayer(side)
  if touches(side) > MAX_TOUCHES then end_rally(side) end
end

OnBallHitsGround = end_rally
