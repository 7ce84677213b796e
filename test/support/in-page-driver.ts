/**
 * The in-page part of the page driver. No other test file reads `window.pitwall` or depends on the shape of the
 * application's objects. `tsc` checks this file, so a change in the application is a compile error here.
 *
 * The exported functions are sent to the browser as source text, so they must not reference any value outside their
 * own bodies. Import only types.
 */
import type { SeriesBatch } from '../../src/app/session/telemetry';
import type { LiveWorkerMessage } from '../../src/app/sources/live/live-worker';
import type { Layout, Page } from '../../src/app/workspace/schema';
import type { CoverageKind } from '../../src/coverage/types';
import type { Series } from '../../src/series/series';

export interface DriverSpan {
  fromUs: number;
  toUs: number;
}

export type DriverSample = [carUs: number, value: number];

export interface DriverSignal {
  name: string;
  /** In vehicle time: the shared time axis minus `getClockOffsetUs`. */
  timeUs: Float64Array<ArrayBuffer>;
  values: Float64Array<ArrayBuffer>;
}

export interface DriverCoverageSpan extends DriverSpan {
  state: 'live' | 'backfilled' | 'pending' | 'lost' | 'silent' | 'uncertain';
}

/** The coverage of one vehicle and pattern. */
export interface DriverCoverage {
  vehicleId: string;
  spans: DriverCoverageSpan[];
}

export interface DriverConnection {
  transport: string;
  isOpen: boolean;
  startUs: number | undefined;
}

/** `status` and `details` are the application's own objects. Print them, and never read their fields. */
export interface DriverDiagnostics {
  nowUs: number;
  coverage: DriverCoverage[];
  status: unknown;
  requests: { startUs: number | undefined; endUs: number | undefined; details: unknown }[];
}

export interface DriverWorkerMessage {
  connectionState: string | undefined;
  batches: { vehicleId: string; timeUs: Float64Array }[];
}

/** The fields of saved analysis that `getAnalysisCounts` reads. This is a stored format, so the keys never change. */
interface StoredAnalysisFields {
  desks: { engine: string }[];
}

interface StoredEngineFields {
  laps: { crossings: unknown[] };
  alarms: { entries: unknown[] }[];
}

export type InPageDriver = ReturnType<typeof createInPageDriver>;

/** Methods apply to the active session (an open log, or else the live session) unless they concern the connection. */
export function createInPageDriver() {
  const isLoaded = (): boolean => window.pitwall !== undefined;
  const getLiveSession = () => window.pitwall.sessions.live;
  const getActiveSession = () => window.pitwall.sessions.active.getState();
  const getClient = () => window.pitwall.liveSource.client;
  const getWorkspace = () => window.pitwall.workspace;
  const getView = () => getActiveSession().view;
  const getVehicles = () => getActiveSession().telemetry.getState().vehicles;
  const getLiveTimeUs = (): number => (isLoaded() ? getLiveSession().source.nowUs() : 0);
  const copySpan = ({ fromUs, toUs }: DriverSpan): DriverSpan => ({ fromUs, toUs });
  const createZeroClock = (): SeriesBatch['clock'] => ({ offsetUs: 0, segments: [] });
  const countSamples = (seriesList: Series[]): number => seriesList.reduce((sum, series) => sum + series.length, 0);

  function toSignalColumns({ name, timeUs, values }: DriverSignal): SeriesBatch['signals'][number] {
    return { name, columns: { timeUs, values, segmentIds: new Uint16Array(timeUs.length) } };
  }

  function getCoverage(): DriverCoverage[] {
    const states: Record<CoverageKind, DriverCoverageSpan['state']> = {
      live: 'live',
      backfilled: 'backfilled',
      pending: 'pending',
      lost: 'lost',
      silent: 'silent',
      uncertain: 'uncertain',
    };
    const { coverage } = getActiveSession().telemetry.getState();
    return coverage.map(({ vehicle, spans }) => ({
      vehicleId: vehicle,
      spans: spans.map((span) => ({ ...copySpan(span), state: states[span.kind] })),
    }));
  }

  let deliveredSampleCount = 0;
  const deliveries: { deliveredUs: number; newestSampleUs: number }[] = [];

  function recordDelivery({ clock, signals }: SeriesBatch): void {
    const newestTimesUs = signals.map(({ columns }) => columns.timeUs.at(-1)!);
    deliveredSampleCount += signals.reduce((sum, { columns }) => sum + columns.timeUs.length, 0);
    deliveries.push({
      deliveredUs: (performance.timeOrigin + performance.now()) * 1000,
      newestSampleUs: Math.max(...newestTimesUs) + clock.offsetUs,
    });
  }

  return {
    // Session and clocks

    /** Whether the application's script has run. Always false on a page that is not Pitwall. */
    isLoaded,

    /** The live edge on the shared time axis, or 0 until the page has loaded and knows the server's clock. */
    getLiveTimeUs,

    /** Whether the math channels or laps of the main session or a compared one are still being computed. */
    isAnalysisBusy: (): boolean =>
      window.pitwall.sessions.listShown().some(({ telemetry, analysisRunner }) =>
        telemetry
          .getState()
          .vehicles.values()
          .some((vehicle) => analysisRunner?.isBusy(vehicle) ?? true),
      ),

    getPlayheadUs: (): number => getActiveSession().source.nowUs(),

    getClockOffsetUs: (vehicleId: string): number => getVehicles().get(vehicleId)!.clock.offsetUs,

    /** Calls `listener` whenever another session becomes active. `logName` is undefined for the live session. */
    onSessionChange(listener: (logName: string | undefined) => void): void {
      window.pitwall.sessions.active.subscribe(({ source }) => listener(source.isLive ? undefined : source.name));
    },

    getSelectedVehicle: (): string | undefined => getActiveSession().vehicleSelection.getState().selected,

    selectVehicle(vehicleId: string): void {
      getActiveSession().vehicleSelection.setState({ selected: vehicleId });
    },

    // Samples

    getVehicleIds: (): string[] => [...getVehicles().keys()],

    /** The samples of each signal in `signalNames` (default: all), in order, with the car's original timestamps. */
    getSamples(vehicleId: string, signalNames?: string[]): [name: string, samples: DriverSample[]][] {
      const vehicle = getVehicles().get(vehicleId);
      if (!vehicle) return [];
      const shiftsUs = new Map(vehicle.clock.segments.map((segment) => [segment.id, segment.shiftUs]));
      return [...vehicle.signals]
        .filter(([name]) => signalNames?.includes(name) ?? true)
        .map(([name, series]) => {
          const columns = series.slice();
          const toSample = (timeUs: number, index: number): DriverSample => [
            timeUs - (shiftsUs.get(columns.segmentIds[index]!) ?? 0),
            columns.values[index]!,
          ];
          return [name, Array.from(columns.timeUs, toSample)];
        });
    },

    /** The number of stored samples of `signalName`, or of all the vehicle's signals. 0 until the page has loaded. */
    getSampleCount(vehicleId: string, signalName?: string): number {
      const signals = isLoaded() ? getVehicles().get(vehicleId)?.signals : undefined;
      if (!signals) return 0;
      return signalName === undefined ? countSamples([...signals.values()]) : (signals.get(signalName)?.length ?? 0);
    },

    /** For each signal of the first vehicle: its sample count, a space, and the SHA-1 of its values in hex. */
    async getValueDigests(): Promise<Record<string, string>> {
      const [vehicle] = getVehicles().values();
      const digests = Array.from(
        [...(vehicle?.signals ?? [])].filter(([name]) => !vehicle!.channels.has(name)),
        async ([name, series]): Promise<[string, string]> => {
          const { values } = series.slice();
          const bytes = new Uint8Array(await crypto.subtle.digest('SHA-1', values as Float64Array<ArrayBuffer>));
          return [name, `${values.length} ${Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')}`];
        },
      );
      return Object.fromEntries(await Promise.all(digests));
    },

    /**
     * Over the first vehicle's `signalNames`: the minimum of the newest visible sample's time, and the minimum number
     * of visible samples. Undefined if a signal is missing. The benchmark probe calls this on every draw.
     */
    getVisibleSampleStatistics(signalNames: string[]): { newestUs: number; sampleCount: number } | undefined {
      const [vehicle] = getVehicles().values();
      const seriesList = signalNames.map((name) => vehicle?.signals.get(name));
      if (!vehicle || !seriesList.every((series) => series !== undefined)) return undefined;
      const fromUs = getView().getSpan().fromUs - vehicle.clock.offsetUs;
      const toUs = getView().getSpan().toUs - vehicle.clock.offsetUs;
      return {
        newestUs: Math.min(...seriesList.map((series) => series.timeUs[series.findIndexAtOrBefore(toUs)] ?? 0)),
        sampleCount: Math.min(
          ...seriesList.map((series) => series.findIndexAtOrAfter(toUs) - series.findIndexAtOrAfter(fromUs)),
        ),
      };
    },

    /** Merges `signals` into the live session. With `transfersArrays`, the store takes the arrays without a copy. */
    mergeSamples(vehicleId: string, signals: DriverSignal[], { transfersArrays = false } = {}): void {
      const session = getLiveSession();
      session.merge({
        vehicle: vehicleId,
        clock: session.telemetry.getState().vehicles.get(vehicleId)?.clock ?? createZeroClock(),
        signals: signals.map(toSignalColumns),
        transfersOwnership: transfersArrays,
      });
    },

    /**
     * Pauses the view on its last `lengthS` seconds, merges samples into the live session and returns that span. Each
     * signal's `text` is `seconds,value,seconds,value...`, with seconds counted from the start of the span.
     */
    injectSamples(vehicleId: string, encodedSignals: [name: string, text: string][], lengthS: number): DriverSpan {
      const session = getLiveSession();
      const { toUs } = session.view.getSpan();
      const fromUs = toUs - lengthS * 1e6;
      session.view.setState({ pausedSpan: { fromUs, toUs } });
      const signals = encodedSignals.map(([name, text]) => {
        const numbers = text.split(',').map(Number);
        const timeUs = Float64Array.from({ length: numbers.length / 2 }, (_, index) =>
          Math.round(fromUs + numbers[index * 2]! * 1e6),
        );
        return toSignalColumns({ name, timeUs, values: timeUs.map((_, index) => numbers[index * 2 + 1]!) });
      });
      session.merge({ vehicle: vehicleId, clock: createZeroClock(), signals });
      window.pitwall.frameLoop.requestRedraw();
      return { fromUs, toUs };
    },

    /** The number of events in the vehicle's live alarm log. 0 until the page has loaded. */
    countAlarmEvents(vehicleId: string): number {
      const results = isLoaded() ? getLiveSession().analysis.getState().results.get(vehicleId) : undefined;
      return results?.analysis.getAlarmEvents().length ?? 0;
    },

    /** The numbers of lap crossings and alarm events in the live session, over all vehicles. */
    getAnalysisCounts(): { lapCount: number; alarmCount: number } {
      const { desks } = getLiveSession().persistedState.save().analysis as StoredAnalysisFields;
      const engines = desks.map(({ engine }) => JSON.parse(engine) as StoredEngineFields);
      return {
        lapCount: engines.flatMap(({ laps }) => laps.crossings).length,
        alarmCount: engines.flatMap(({ alarms }) => alarms.flatMap(({ entries }) => entries)).length,
      };
    },

    // Deliveries from the worker to the store

    /** Starts recording deliveries, since the store discards duplicates. Call it before the application's script runs. */
    recordDeliveries(): void {
      let application: Window['pitwall'] | undefined;
      Object.defineProperty(window, 'pitwall', {
        get: () => application,
        set(value: Window['pitwall']) {
          application = value;
          getLiveSession().batches.subscribe(recordDelivery);
        },
      });
    },

    /** Delivered samples minus stored samples. Requires `recordDeliveries`. */
    getDuplicateCount(): number {
      const vehicles = [...getLiveSession().telemetry.getState().vehicles.values()];
      return deliveredSampleCount - countSamples(vehicles.flatMap(({ signals }) => [...signals.values()]));
    },

    /** The time of the first delivery from `sinceUs` on with a sample newer than `maxAgeUs`. Requires `recordDeliveries`. */
    findFreshDeliveryUs(sinceUs: number, maxAgeUs: number): number | undefined {
      return deliveries.find(
        ({ deliveredUs, newestSampleUs }) => deliveredUs >= sinceUs && deliveredUs - newestSampleUs < maxAgeUs,
      )?.deliveredUs;
    },

    // Connection and coverage

    getConnectionState: (): string => getLiveSession().telemetry.getState().connection.state,

    /** Whether the client in the worker has an estimate of the server's clock. */
    hasServerTime: async (): Promise<boolean> => (await getClient().getIngestNowUs()) !== undefined,

    /** The number of samples that the client has received, excluding duplicates. */
    getReceivedSampleCount: async (): Promise<number> => (await getClient().getTotals()).sampleCount,

    /** The live connections that the server accepted, oldest first. */
    async getLiveConnections(): Promise<DriverConnection[]> {
      return (await getClient().getRequestLog())
        .filter((entry) => entry.origin === 'live' && entry.hasResponded)
        .map((entry) => ({ transport: entry.transport, isOpen: entry.outcome === 'open', startUs: entry.startUs }));
    },

    async getDiagnostics(): Promise<DriverDiagnostics> {
      return {
        nowUs: getLiveTimeUs(),
        coverage: getCoverage(),
        status: getLiveSession().telemetry.getState().connection,
        requests: (await getClient().getRequestLog()).map((entry) => ({
          startUs: entry.startUs,
          endUs: entry.endUs,
          details: entry,
        })),
      };
    },

    getCoverage,

    /** Resolves once the page's coverage reflects every call that the page has made to the worker so far. */
    async waitForCoverageUpdate(): Promise<void> {
      await getClient().getTotals();
      // The first status may have been posted before the worker handled those calls.
      for (let count = 0; count < 2; count++) {
        await new Promise((resolve) => window.pitwall.liveSource.statuses.subscribe(resolve));
      }
    },

    // Time axis and cursors

    getViewSpan: (): DriverSpan => copySpan(getView().getSpan()),

    /** Undefined while the view is live. */
    getPausedSpan(): DriverSpan | undefined {
      const { pausedSpan } = getView().getState();
      return pausedSpan && copySpan(pausedSpan);
    },

    getWindowLengthUs: (): number => getView().getState().windowUs,

    /** The placed cursor. The pointer's position does not count. */
    getCursorUs: (): number | undefined => getView().getState().cursorUs,

    getMarkers(): { id: string; timeUs: number; note: string }[] {
      const { markers } = getView().getState();
      return markers.map((marker) => ({ id: marker.id, timeUs: marker.atUs, note: marker.note }));
    },

    clearMarkers: (): void => getView().setState({ markers: [] }),

    setWindowLength: (lengthUs: number): void => getView().setWindow(lengthUs),

    pauseView: (): void => getView().pause(),

    resumeLiveView: (): void => getView().goLive(),

    /** Pauses the view on `span`. */
    setViewSpan: (span: DriverSpan): void => getView().showSpan(span),

    /** Moves the view by `fraction` of its length. */
    panView: (fraction: number): void => getView().pan(fraction),

    /** Acts like a click: pauses, places the cursor and scrolls it into view. */
    placeCursor: (timeUs: number): void => getView().placeCursor(timeUs),

    /** Sets both cursors without pausing or scrolling. An omitted cursor is removed. */
    setCursors(cursors: { cursorUs?: number; referenceUs?: number }): void {
      getView().setState({ cursorUs: cursors.cursorUs, referenceUs: cursors.referenceUs });
    },

    /** Sets the pointer's position, from 0 at the left edge to 1 at the right. */
    setHoverPosition: (fraction: number): void => getView().setState({ hoverFraction: fraction }),

    // Layout. Arguments are in the layout file's format.

    getPages(): { id: string; name: string }[] {
      const { pages } = getWorkspace().getState().layout;
      return pages.map(({ id, name }) => ({ id, name }));
    },

    /** `[x, y, w, h]` of each panel on the first page, in grid cells. */
    getPanelRects(): number[][] {
      const { pages } = getWorkspace().getState().layout;
      return pages[0]!.panels.map(({ x, y, w, h }) => [x, y, w, h]);
    },

    getUndoCount: (): number => getWorkspace().getState().undoStack.length,

    selectPage: (pageId: string): void => getWorkspace().setState({ pageId }),

    /** Replaces the top-level fields of the layout that `fields` has. */
    updateLayout: (fields: Partial<Layout>): void => getWorkspace().edit((layout) => ({ ...layout, ...fields })),

    /** Reduces the layout to its first page, with `panels` at their own positions, and replaces the signal styles. */
    setPanels(panels: Page['panels'], styles: Layout['styles']): void {
      getWorkspace().edit((layout) => ({
        ...layout,
        styles,
        pages: [{ ...layout.pages[0]!, isTiled: false, panels }],
      }));
    },

    addPage: (page: Page): void => getWorkspace().edit((layout) => ({ ...layout, pages: [...layout.pages, page] })),

    /** Adds a strip chart of `patterns` to the current page. */
    addChart: (patterns: string[]): void => void getWorkspace().plotSignals(patterns),

    // Shell and rendering

    isDialogOpen: (): boolean => Boolean(window.pitwall.dialogs.getState().dialog),

    activateFirstPanel(): void {
      const { layout, pageId } = getWorkspace().getState();
      const page = layout.pages.find(({ id }) => id === pageId) ?? layout.pages[0]!;
      getWorkspace().setState({ activePanelId: page.panels[0]?.id });
    },

    closeDialog: (): void => window.pitwall.dialogs.close(),

    getCommandIds: (): string[] => window.pitwall.commandRegistry.getState().commands.map(({ id }) => id),

    /** Runs a command. Returns the function that closes its dialog and reverts its changes to the layout and display. */
    runReversibleCommand(commandId: string): () => void {
      const { commandRegistry, dialogs, display, workspace } = window.pitwall;
      const [displayState, viewState] = [display.getState(), getView().getState()];
      const { pageId, activePanelId, layout } = workspace.getState();
      commandRegistry.find(commandId)?.run();
      return () => {
        dialogs.close();
        if (workspace.getState().layout !== layout) workspace.edit(() => layout);
        workspace.setState({ pageId, activePanelId });
        display.setState(displayState);
        getView().setState(viewState);
      };
    },

    isInspectorOpen: (): boolean => window.pitwall.display.getState().isDrawerOpen,

    setInspectorOpen: (isOpen: boolean): void => window.pitwall.display.setState({ isDrawerOpen: isOpen }),

    requestRedraw: (): void => window.pitwall.frameLoop.requestRedraw(),

    /** Calls `listener` in every frame that the application renders. */
    onFrame(listener: (frame: { rightEdgeUs: number; nowUs: number }) => void): void {
      window.pitwall.frameLoop.add((frame) => listener({ rightEdgeUs: frame.span.toUs, nowUs: frame.nowUs }));
    },

    /** Makes the next render of a chart of `signalName` throw `message`, once. */
    injectRenderError(vehicleId: string, signalName: string, message: string): void {
      const series: Partial<Series> = getVehicles().get(vehicleId)!.signals.get(signalName)!;
      series.extendValueRange = () => {
        delete series.extendValueRange;
        throw new Error(message);
      };
    },
  };
}

/** Runs in the live worker, on each message that it posts to the page. */
export function parseWorkerMessage(message: LiveWorkerMessage): DriverWorkerMessage {
  return {
    connectionState: message.status?.connection.state,
    batches: message.packets.map((packet) => ({ vehicleId: packet.vehicle, timeUs: packet.columns.timeUs })),
  };
}
