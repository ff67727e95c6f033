"""Reviews a recording, and writes a viewer page with a bookmark at each of its costliest moments."""

from pathlib import Path

from bridge.core.engine import Engine
from bridge.core.files import HTML_COMMENT_FORMAT, write_with_checksum
from bridge.core.players import Player
from bridge.core.progress import open_progress_bar
from bridge.evaluation.diagnostics import log_diagnostics, run_smoke_test
from bridge.replays.recordings import Recording
from bridge.replays.review import Review, analyze_lost_points, select_costliest_moments
from bridge.reporting.viewer.page import Bookmark, render_viewer_page


def review_recording(
    recording: Recording, simulator: Engine, advisor: Player, page_path: Path, show_progress: bool
) -> Review:
    """Analyse the lost points of `recording`, write the page, and return the review.

    Args:
        recording: The games to review.
        simulator: The engine on which `advisor` takes over.
        advisor: The stronger player.
        page_path: The HTML file to write.
        show_progress: Whether to show a progress bar on stderr.
    """
    metadata = recording.metadata
    log_diagnostics(run_smoke_test(simulator, advisor))
    with open_progress_bar(f"asking {advisor.name}", 1, show_progress) as report_progress:
        lost_points = analyze_lost_points(recording, simulator, advisor, report_progress)
    saved_count = sum(map(bool, lost_points))
    summary = (
        f"{metadata.player} lost {len(lost_points)} points. Taking over in time, {advisor.name} saves "
        f"{saved_count} of them. Right means toward the net."
    )
    review = Review(page_path, summary, advisor.name, select_costliest_moments(lost_points))

    bookmarks = [Bookmark(moment.frame, moment.describe(advisor.name)) for moment in review.moments]
    names = (metadata.player, metadata.opponent)
    page = render_viewer_page(
        recording.to_game_results(), names, metadata.game_version, [summary], metadata.sides, bookmarks
    )
    write_with_checksum(page_path, page, HTML_COMMENT_FORMAT)
    return review
