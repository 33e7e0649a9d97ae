"""Training for a video."""

from beag.run import Run
from beag.training.team import LocalTeam
from beag.views.first_episode import Frame
from beag.views.video.film import Film
from beag_core.overlay import Trails
from beag_sim.scene import Stage, poses


class FilmedTeam(LocalTeam):
    """Trains exactly as `LocalTeam` does, and gives `film` a time lapse of every robot."""

    def __init__(self, run: Run, film: Film) -> None:
        super().__init__(run)
        self._film, self._overlay = film, Stage(run.robot).overlay
        self._trails = Trails(self._overlay)
        self._places = run.robot.places

    def advance(self, tick: int) -> dict[str, float]:
        simulation = self.simulation
        while (now := simulation.tick).index < tick:
            self._trails.add(position := self._places.points(now.position))
            if self._film.wants_frame():
                grid, goals = (
                    self._places.graph(self.guide.snapshot()),
                    self._places.points(now.goal),
                )
                status = f"{now.index * len(now.position):,} steps"
                status += f" | {nodes}" if grid and (nodes := self._overlay.describe(grid)) else ""
                plans, qpos = grid["plans"] if grid else [], poses(simulation.bodies)
                frame = Frame(position, qpos, plans, goals, self._trails.paths(), status)
                self._film.add(grid, frame)
            super().advance(now.index + 1)
        return super().advance(tick)
