import type { Span } from '../../../time/span';
import type { FrameLoop } from '../../rendering/frame-loop';
import { createOverlay, OVERLAY_STYLES } from '../../rendering/traces/create-overlay';
import type { SignalStyles } from '../../rendering/traces/signal-styles';
import { SAMPLE_BUDGET } from '../../session/retention';
import type { Session } from '../../session/session';
import type { SessionManager } from '../../session/session-manager';
import { toSourceTime } from '../../session/telemetry';
import { allocateSampleBudgets, countLogSamples } from '../../sources/shared/sample-budgets';
import type { StyleResolver } from '../../workspace/signal-style';
import { computeRunShift, findOverlayEndUs, getRunVehicleId } from './alignment';
import { createRunLabels } from './run-labels';
import { UnitMatcher } from './unit-matcher';

/** How often the compared runs follow the main view, which moves without an event while it plays. */
const VIEW_INTERVAL_MS = 250;

/**
 * Returns a span that contains the scrolling `span`, and changes only when that leaves it. A run loads what is in view
 * first, so on a slow link a view that always moves would keep it from loading anything else.
 */
function selectRollingSpan(span: Span, previous: Span | undefined): Span {
  const lengthUs = span.toUs - span.fromUs;
  const isReusable =
    previous &&
    previous.fromUs <= span.fromUs &&
    previous.toUs >= span.toUs &&
    previous.toUs - previous.fromUs <= 2 * lengthUs;
  return isReusable ? previous : { fromUs: span.fromUs, toUs: span.toUs + lengthUs };
}

/**
 * Derives the overlays from the compared runs, divides the sample budget among the sessions, and makes each run load
 * what is in view. It returns the function that stops it and undoes all that.
 */
export function syncComparison(sessions: SessionManager, styles: SignalStyles, frameLoop: FrameLoop): () => void {
  const { live } = sessions;
  const unitMatcher = new UnitMatcher();
  let liveStartUs: number | undefined;
  let previousInputs: unknown[] = [];
  let logSampleCount = 0;
  let sessionUnsubscribers: (() => void)[] = [];

  const updateOverlays = () => {
    const [main] = sessions.listShown() as [Session];
    if (live.source.nowUs() > 0 && sessions.listShown().some(({ source }) => source.isLive || source.continuesLive))
      liveStartUs ??= (main.source.continuesLive ? main : live).view.getSpan().fromUs;
    const runs = sessions.compared.getState();
    const shiftsUs = runs.map((run) => computeRunShift(main, run, liveStartUs ?? 0).shiftUs);
    const endsUs = runs.map(({ session }, index) => findOverlayEndUs(main, session, shiftsUs[index]!) ?? 0);
    if (!main.source.continuesLive) main.source.setOverlayEnd?.(Math.max(0, ...endsUs));
    const [mainLabel, ...labels] = createRunLabels(sessions.listShown());
    const inputs = [
      styles.resolver.getState(),
      getRunVehicleId(main),
      runs,
      ...shiftsUs,
      ...runs.flatMap(({ session }, index) => {
        const { vehicles, descriptions } = session.telemetry.getState();
        return [vehicles, descriptions, getRunVehicleId(session), labels[index]];
      }),
    ];
    if (inputs.every((input, index) => input === previousInputs[index])) return;
    previousInputs = inputs;
    const getMainStyle = (name: string) => styles.resolver.getState()(getRunVehicleId(main), name);
    unitMatcher.restart();
    const overlays = runs.map(({ session, styleIndex }, index) => {
      const vehicleId = getRunVehicleId(session);
      const resolveOwnStyle = styles.createResolver(session);
      const { signals, conversions } = unitMatcher.matchSignals(
        session.telemetry.getState().vehicles.get(vehicleId)?.signals ?? new Map(),
        (name) => resolveOwnStyle(vehicleId, name),
        getMainStyle,
      );
      const resolveStyle: StyleResolver = (id, name) =>
        conversions.has(name) ? getMainStyle(name) : resolveOwnStyle(id, name);
      const fields = { session, vehicleId, resolveStyle, conversions, ...OVERLAY_STYLES[styleIndex]! };
      return createOverlay(fields, labels[index]!, shiftsUs[index]!, signals);
    });
    styles.comparison.setState({ overlays, mainLabel: mainLabel! });
  };

  const followView = () => {
    const { view } = sessions.active.getState();
    const { cursorUs } = view.getState();
    for (const { session, vehicle } of styles.comparison.getState().overlays) {
      if (!session.source.loadSamples) continue;
      const span = toSourceTime(vehicle, view.getSpan());
      const previousSpan = session.view.getState().pausedSpan;
      const pausedSpan = view.getState().pausedSpan ? span : selectRollingSpan(span, previousSpan);
      session.view.setState({
        pausedSpan,
        cursorUs: cursorUs === undefined ? undefined : cursorUs - vehicle.overlayShiftUs!,
      });
    }
  };

  const applySampleBudgets = () => {
    const shown = sessions.listShown();
    logSampleCount = countLogSamples(shown);
    for (const [{ source }, sampleCount] of allocateSampleBudgets(live, shown).budgets)
      source.setSampleBudget?.(sampleCount);
  };

  const handleSessionsChange = () => {
    const shown = sessions.listShown();
    // `makeMain` has changed the compared runs, and is about to change the main one.
    if (new Set(shown).size < shown.length) return;
    for (const unsubscribe of sessionUnsubscribers) unsubscribe();
    sessionUnsubscribers = shown.flatMap(({ telemetry, analysis, vehicleSelection, ticks, source }) => [
      ...[telemetry, analysis, vehicleSelection].map((store) => store.subscribe(updateOverlays)),
      ticks.subscribe(() => source.isLive || frameLoop.requestRedraw()),
    ]);
    for (const { session } of sessions.compared.getState()) session.source.setOverlayEnd?.(0);
    applySampleBudgets();
    updateOverlays();
  };

  const timer = setInterval(() => {
    updateOverlays();
    followView();
    // A log's math channels are computed after it is added, and whenever they are edited.
    if (countLogSamples(sessions.listShown()) !== logSampleCount) applySampleBudgets();
    if (unitMatcher.update()) frameLoop.requestRedraw();
  }, VIEW_INTERVAL_MS);
  const unsubscribers = [
    sessions.active.subscribe(handleSessionsChange),
    sessions.compared.subscribe(handleSessionsChange),
    styles.resolver.subscribe(updateOverlays),
  ];
  handleSessionsChange();
  return () => {
    clearInterval(timer);
    for (const unsubscribe of [...unsubscribers, ...sessionUnsubscribers]) unsubscribe();
    for (const { source } of [live, ...sessions.listShown()]) {
      source.setSampleBudget?.(SAMPLE_BUDGET);
      source.setOverlayEnd?.(0);
    }
    styles.comparison.setState({ overlays: [], mainLabel: '' });
  };
}
