// The filtered list of rallies, and the map of where their points were lost.

const LEAD_IN_FRAMES = 2 * FRAMES_PER_SECOND;
const FRAMES_BEFORE_LAST_TOUCH = 30;
const MAP_BIN_COUNT = 40;
const MAX_DOT_SPACING_PERCENT = 14;
const MAX_STACK_HEIGHT_PERCENT = 85;
const MIN_VISIBLE_ITEM_HEIGHT = 40;

const rallyList = findElement("#rallies");
const rallyFilter = findElement("#filter"); // its value is "" for all rallies, "errors", or the losing bot's index
const listItems = new Map(); // from each listed rally to its element

/** Returns the frame at which a link to `rally` starts: shortly before its point, and before its last touch. */
function getLeadInFrame(rally) {
  const touchLeadIn = (rally.touchOffsets.at(-1) ?? rally.endOffset) - FRAMES_BEFORE_LAST_TOUCH;
  return rally.firstFrame + Math.max(0, Math.min(rally.endOffset - LEAD_IN_FRAMES, touchLeadIn));
}

function formatCount(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function getFilteredRallies() {
  if (rallyFilter.value === "") return replay.rallies;
  if (rallyFilter.value === "errors") return replay.rallies.filter((rally) => rally.errorCount > 0);
  const loserIndex = Number(rallyFilter.value);
  return replay.rallies.filter((rally) => hasPoint(rally) && getBotIndex(rally, getLosingSide(rally)) === loserIndex);
}

/** Tab skips the link, since there can be hundreds. Up and down move between the rallies. */
function createRallyLink(rally) {
  return createElement("a", "", { href: `#frame=${getLeadInFrame(rally)}`, className: "rally", tabIndex: -1 });
}

function createListItem(rally) {
  const score = rally.firstBotSide === LEFT ? rally.score : rally.score.toReversed();
  const seconds = Math.round(rally.endOffset / FRAMES_PER_SECOND);
  const details = [rally.cause, `${seconds} s`, `${getBotName(rally, rally.server)} served`].filter(Boolean);
  if (rally.printCount > 0) details.push(formatCount(rally.printCount, "print"));
  const link = createRallyLink(rally);
  link.append(
    createElement("b", score.join(":")),
    hasPoint(rally) ? `${getBotName(rally, rally.winner)} won` : "no point",
    createElement("small", details.join(" · ")),
  );
  if (hasPoint(rally)) link.style.setProperty("--side-color", replay.sideColors[rally.winner]);
  const item = createElement("li");
  item.append(link);
  if (rally.errorCount > 0) {
    const href = `#frame=${rally.firstFrame + rally.firstErrorOffset}`;
    item.append(createElement("a", formatCount(rally.errorCount, "error"), { href, className: "error", title: "The first error" }));
  }
  return item;
}

/** Draws a histogram of the ball's final positions, with a dot for each point. The first bot is always on the left. */
function renderMap(rallies) {
  const binCounts = new Array(MAP_BIN_COUNT + 1).fill(0);
  const dots = rallies.filter(hasPoint).map((rally) => {
    const ballX = rally.firstBotSide === LEFT ? rally.endBallX : replay.width - rally.endBallX;
    const binIndex = Math.round((ballX / replay.width) * MAP_BIN_COUNT);
    return { rally, binIndex, stackIndex: binCounts[binIndex]++ };
  });
  const dotSpacing = Math.min(MAX_DOT_SPACING_PERCENT, MAX_STACK_HEIGHT_PERCENT / Math.max(...binCounts));
  const links = dots.map(({ rally, binIndex, stackIndex }) => {
    const losingSide = getLosingSide(rally);
    const link = createRallyLink(rally);
    link.title = `${getBotName(rally, losingSide)}: ${rally.cause}`;
    link.style.left = `${(100 * binIndex) / MAP_BIN_COUNT}%`;
    link.style.bottom = `${stackIndex * dotSpacing}%`;
    link.style.background = replay.sideColors[getBotIndex(rally, losingSide)];
    return link;
  });
  findElement("#map").replaceChildren(...links);
}

function renderRallyListAndMap() {
  const rallies = getFilteredRallies();
  listItems.clear();
  for (const rally of rallies) listItems.set(rally, createListItem(rally));
  rallyList.replaceChildren(...listItems.values());
  renderMap(rallies);
}

/** Marks `rally` as the current one, and scrolls the list to it if it is listed. */
function highlightRally(rally) {
  const item = listItems.get(rally);
  const previousItem = findElement(".current", rallyList);
  if (item === previousItem) return;
  previousItem?.classList.remove("current");
  if (!item) return;
  item.classList.add("current");
  const visibleTop = item.offsetTop - rallyList.scrollTop;
  if (visibleTop < 0 || visibleTop > rallyList.clientHeight - MIN_VISIBLE_ITEM_HEIGHT) {
    rallyList.scrollTop = item.offsetTop;
  }
}
