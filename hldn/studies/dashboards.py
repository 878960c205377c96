"""Saved views for Weights & Biases, one for each kind of data."""

from hldn.errors import UserError
from hldn.run.wandb_log import WORST_PREDICTIONS, require_key

try:
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as views
except ModuleNotFoundError as error:
    raise UserError("Dashboards are an extra: pip install wandb-workspaces") from error


def _curves(*metrics: str) -> list:
    return [panels.LinePlot(title=metric, x="epoch", y=[metric]) for metric in metrics]


def _bars(*metrics: str) -> list:
    return [panels.BarPlot(title=metric, metrics=[metric]) for metric in metrics]


def _pictures(*names: str) -> list:
    return [panels.MediaBrowser(title=name, media_keys=[f"plots/{name}"]) for name in names]


def _against(x: str | panels.Config, metric: str, log_x: bool = False) -> panels.ScatterPlot:
    across = panels.SummaryMetric(x) if isinstance(x, str) else x
    title = f"{metric} against {across.name}"
    return panels.ScatterPlot(title=title, x=across, y=panels.SummaryMetric(metric), log_x=log_x)


def sections(domain: str) -> dict[str, list]:
    """A view's panels, by heading."""
    if domain == "molecules":
        return {
            "Regression": _curves("val/rmse", "val/mae") + _bars("test/rmse", "test/mae"),
            "Classification": _curves("val/auroc") + _bars("test/auroc", "test/ap"),
            "Predictions": [
                *_pictures("predicted_vs_measured"),
                panels.WeavePanelSummaryTable(table_name=WORST_PREDICTIONS),
                *_bars("test/coverage"),
            ],
            "Training": _curves("train/loss") + _bars("train/cpu_seconds", "model/parameters"),
        }
    if domain == "trees":
        return {
            "Up to 100 nodes": _curves("val/exact", "val/f1") + _bars("test/exact"),
            "Up to 10,000 nodes": _bars(
                "test_large/exact", "test_large/accuracy", "test_large/trivial_accuracy"
            ),
            "Training": [*_curves("train/loss"), _against("train/cpu_seconds", "test_large/exact")],
        }
    seeds = panels.Config("dataset/label_fraction")
    return {
        "Accuracy": [
            *_bars("test/macro_accuracy", "test/accuracy"),
            _against(seeds, "test/macro_accuracy", log_x=True),
            _against("cv/expected_macro_accuracy", "test/macro_accuracy"),
        ],
        "Compatibilities": _pictures("compatibility", "predicted_vs_measured"),
        "Fitting": _bars("train/cpu_seconds", "model/iterations", "graph/unreachable"),
    }


TITLES = {"molecules": "Molecules", "trees": "Tree tasks", "graph": "Label propagation"}


def workspace(domain: str, entity: str, project: str) -> views.Workspace:
    return views.Workspace(
        entity=entity,
        project=project,
        name=TITLES[domain],
        sections=[
            views.Section(name=name, panels=content, is_open=True)
            for name, content in sections(domain).items()
        ],
        runset_settings=views.RunsetSettings(
            filters=[views.Config("domain") == domain],
            groupby=[views.Config("dataset"), views.Config("model")],
        ),
    )


def save_dashboards(entity: str, project: str) -> None:
    """W&B prints the address of each view."""
    require_key("Saving dashboards")
    try:
        for domain in TITLES:
            workspace(domain, entity, project).save()
    except Exception as error:  # W&B's errors share no base class
        raise UserError(f"W&B did not save the dashboards: {error}") from error
