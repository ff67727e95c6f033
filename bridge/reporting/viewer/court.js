// Draws one frame on the canvas, with the sprites of sim/drawing.py. Coordinates are the game's, with y downward.

const BALL_RADIUS = 31.5;
const RING_OFFSETS = [-3, 3]; // of each side's radius, so that neither ring hides the other
const TRAIL_FRAMES = 45;
const TRAIL_DOT_RADIUS = 3.5;
const MAX_TRAIL_OPACITY = 0.55;
const TARGET_MARKER_Y = 502;
const CENTER_X = replay.width / 2;
const SCORE_Y = 48 - replay.topMargin;
const SCORE_GAP = 15; // between the center and each score
const CAPTION_Y = 547;

const canvas = findElement("#court");
const context = canvas.getContext("2d");
canvas.style.aspectRatio = `${replay.width} / ${replay.height}`;

const sprites = {};
for (const [name, url] of Object.entries(replay.spriteUrls)) {
  sprites[name] = Object.assign(new Image(), { src: url });
  await sprites[name].decode();
}

/** Matches the canvas resolution to its size on the screen, and sets the transform from court coordinates. */
function resizeCanvas() {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const scale = width / replay.width;
  if (canvas.width !== width) Object.assign(canvas, { width, height: replay.height * scale });
  context.setTransform(scale, 0, 0, scale, 0, replay.topMargin * scale);
}

function drawSprite(sprite, centerX, centerY, degrees = 0) {
  const radius = replay.spriteRadius;
  context.save();
  context.translate(centerX, centerY);
  context.rotate((degrees * Math.PI) / 180);
  context.drawImage(sprite, -radius, -radius, 2 * radius, 2 * radius);
  context.restore();
}

function beginCirclePath(centerX, centerY, radius) {
  context.beginPath();
  context.arc(centerX, centerY, radius, 0, 2 * Math.PI);
}

function drawText(text, x, y, { align = "center", fontSize = 30, maxWidth } = {}) {
  context.font = `600 ${fontSize}px system-ui, sans-serif`;
  context.textAlign = align;
  context.fillStyle = replay.textColor;
  context.fillText(text, x, y, maxWidth);
}

function drawBallTrail(columns, offset) {
  for (let age = Math.min(offset, TRAIL_FRAMES); age > 0; age--) {
    context.fillStyle = `rgba(23, 48, 74, ${MAX_TRAIL_OPACITY * (1 - age / TRAIL_FRAMES)})`;
    beginCirclePath(columns.ballX[offset - age], columns.ballY[offset - age], TRAIL_DOT_RADIUS);
    context.fill();
  }
}

function drawBlobsAndBall(columns, offset) {
  for (const xColumn of [columns.ballX, columns.blobX0, columns.blobX1]) {
    drawSprite(sprites.shadow, xColumn[offset], replay.shadowY);
  }
  drawSprite(sprites.left, columns.blobX0[offset], columns.blobY0[offset]);
  drawSprite(sprites.right, columns.blobX1[offset], columns.blobY1[offset]);
  const ballX = columns.ballX[offset];
  drawSprite(sprites.ball, ballX, columns.ballY[offset], replay.ballDegreesPerUnit * ballX);
}

/** Draws a triangle at the bot's moveto target. */
function drawTargetMarker(columns, offset, side) {
  const targetX = columns[`targetX${side}`][offset];
  if (targetX === replay.missingValue) return;
  context.fillStyle = replay.sideColors[side];
  context.fill(new Path2D(`M${clamp(targetX, 0, replay.width)} ${TARGET_MARKER_Y} l-9 16 h18 z`));
}

/** Draws a dashed ring where the bot perceived the ball, if that differs from the true position. */
function drawPerceivedBall(columns, offset, side) {
  const errorX = columns[`perceptionErrorX${side}`][offset];
  const errorY = columns[`perceptionErrorY${side}`][offset];
  if (columns[`wasCalled${side}`][offset] !== 1 || (errorX === 0 && errorY === 0)) return;
  context.strokeStyle = replay.sideColors[side];
  context.lineWidth = 3;
  context.setLineDash([7, 5]);
  beginCirclePath(columns.ballX[offset] + errorX, columns.ballY[offset] + errorY, BALL_RADIUS + RING_OFFSETS[side]);
  context.stroke();
}

function drawScore(rally, isPointScored) {
  // rally.score already includes the point of this rally.
  const [leftScore, rightScore] = rally.score.map((score, side) =>
    side === rally.winner && !isPointScored ? score - 1 : score,
  );
  const maxWidth = CENTER_X - 2 * SCORE_GAP;
  drawText(`${getBotName(rally, LEFT)}  ${leftScore}`, CENTER_X - SCORE_GAP, SCORE_Y, { align: "right", maxWidth });
  drawText(":", CENTER_X, SCORE_Y - 2);
  drawText(`${rightScore}  ${getBotName(rally, RIGHT)}`, CENTER_X + SCORE_GAP, SCORE_Y, { align: "left", maxWidth });
}

function drawCourt(rally, columns, offset) {
  resizeCanvas();
  context.drawImage(sprites.beach, 0, -replay.topMargin, replay.width, replay.height);
  drawBallTrail(columns, offset);
  drawBlobsAndBall(columns, offset);
  for (const side of SIDES) {
    drawTargetMarker(columns, offset, side);
    drawPerceivedBall(columns, offset, side);
  }
  const isPointScored = hasPoint(rally) && offset >= rally.endOffset;
  drawScore(rally, isPointScored);
  if (isPointScored) {
    const caption = `${getBotName(rally, getLosingSide(rally))} lost: ${rally.cause}`;
    drawText(caption, CENTER_X, CAPTION_Y, { fontSize: 26, maxWidth: replay.width - 20 });
  }
}
