import { clamp } from '../../../util/clamp';
import { useCommands } from '../../commands/use-commands';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { resolveTraces, type Trace } from '../../rendering/traces/traces';
import { useActiveSession } from '../../session/session-manager';
import { resolvePanelVehicles } from '../../session/vehicle-selection';
import { timeToFraction } from '../../session/view';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';

/** Returns the time of the nearest sample of any trace strictly after `atUs` (`direction` 1) or before it (-1). */
function findAdjacentSampleUs(traces: readonly Trace[], atUs: number, direction: 1 | -1): number | undefined {
  const candidateTimesUs = traces.flatMap(({ series, vehicle: { clock } }) => {
    const timeUs = atUs - clock.offsetUs;
    const index = direction > 0 ? series.findIndexAtOrBefore(timeUs) + 1 : series.findIndexAtOrAfter(timeUs) - 1;
    return index >= 0 && index < series.length ? [series.timeUs[index]! + clock.offsetUs] : [];
  });
  return candidateTimesUs.sort((a, b) => (a - b) * direction)[0];
}

/** Registers the commands that move the shared time axis and its cursor. */
export function useViewCommands(): void {
  const workspace = useWorkspace();
  const { resolver, getColourScheme } = useSignalStyles();
  const { view, telemetry, vehicleSelection } = useActiveSession();

  const createStepAction = (direction: 1 | -1) => () => {
    const { panels } = getCurrentPage(workspace.getState());
    const panel = panels.find(({ id }) => id === workspace.getState().activePanelId) ?? panels[0];
    if (!panel) return;
    const context = {
      vehicles: telemetry.getState().vehicles,
      resolveStyle: resolver.getState(),
      colours: getColourScheme(),
    };
    const traces = resolveTraces(
      panel.signals,
      resolvePanelVehicles(panel.vehicles, vehicleSelection.getState()),
      context,
    );
    const nextUs = findAdjacentSampleUs(traces, view.getCursorUs() ?? view.getSpan().toUs, direction);
    if (nextUs !== undefined) view.placeCursor(nextUs);
  };
  const createZoomAction = (factor: number) => () =>
    view.zoom(factor, clamp(timeToFraction(view.getSpan(), view.getCursorUs() ?? view.getSpan().toUs), 0, 1));

  useCommands(
    [
      {
        id: 'pause',
        label: 'Pause or resume',
        keys: ['Space'],
        run: () => (view.getState().pausedSpan ? view.goLive() : view.pause()),
      },
      { id: 'live', label: 'Back to live', keys: ['l'], run: view.goLive },
      { id: 'previous-sample', label: 'Cursor to the previous sample', keys: ['ArrowLeft'], run: createStepAction(-1) },
      { id: 'next-sample', label: 'Cursor to the next sample', keys: ['ArrowRight'], run: createStepAction(1) },
      { id: 'scroll-back', label: 'Scroll back', keys: ['Shift+ArrowLeft'], run: () => view.pan(-0.25) },
      { id: 'scroll-forward', label: 'Scroll forward', keys: ['Shift+ArrowRight'], run: () => view.pan(0.25) },
      { id: 'zoom-in', label: 'Zoom in', keys: ['+', '='], run: createZoomAction(0.5) },
      { id: 'zoom-out', label: 'Zoom out', keys: ['-'], run: createZoomAction(2) },
    ].map((command) => ({ ...command, group: 'Time' })),
  );
}
