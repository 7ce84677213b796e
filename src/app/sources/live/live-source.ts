import { type Remote, wrap } from 'comlink';
import type { HistoryOptions } from '../../../client/servers/mapache/history-endpoint';
import type { Client, ConnectionState, Subscription } from '../../../client/types';
import type { CatalogueVehicle } from '../../../protocol/catalogue';
import { shiftClockState } from '../../../series/shift-clock-state';
import type { Span } from '../../../time/span';
import { MINUTE_US, MS_US, SECOND_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import type { DataSource } from '../../session/data-source';
import { computeRetentionUs, evictHistory, MAX_HISTORY_US, SAMPLE_BUDGET } from '../../session/retention';
import type { Session } from '../../session/session';
import { getLoadedSpan } from '../../session/telemetry';
import { Emitter } from '../../ui/emitter';
import { createServiceContext } from '../../ui/service-context';
import { unpackPacket } from '../shared/packet-builder';
import { getIdleStatus } from './idle-status';
import type { WorkerLaunch } from './launch';
import type { LiveWorker, LiveWorkerMessage, LiveWorkerOptions, LiveWorkerStatus } from './live-worker';
import { OverloadDetector } from './overload-detector';
import { markPendingBefore } from './restore-coverage';
import { ServerClockFollower } from './server-clock-step';
import { WorkerEndpoint } from './worker-endpoint';

const EVICTION_INTERVAL_US = 10 * SECOND_US;
/** The number of worker messages for which eviction waits for a vehicle's analysis to catch up. */
const MAX_EVICTION_DEFERRALS = 500;
const MAX_CLOCK_OFFSETS = 10;
const LAUNCH_FAILURE_TEXT = 'Part of the page failed to load. Trying again.';
const HEALTHY_STATES: ConnectionState[] = ['live', 'catching-up', 'car-silent'];

/**
 * The page side of the live source. It merges the worker's packets into the session, and evicts history to stay within
 * the sample budget.
 */
export class LiveSource implements DataSource {
  readonly isLive = true;
  readonly name: string;
  readonly liveWorker: Remote<LiveWorker>;
  /** The client in the worker. Every call returns a promise. */
  readonly client: Remote<Client>;
  readonly token: string | undefined;
  /** The address and the current token of Mapache's query service. */
  history: HistoryOptions;
  /** Fires a few times a second, whether the page is visible or not. */
  readonly statuses = new Emitter<LiveWorkerStatus>();
  /** Fires with the message of each promise rejection that the worker did not handle. */
  readonly workerErrors = new Emitter<string>();
  /**
   * Set while a recording is being restored. The client's coverage already counts the samples before this time as
   * received.
   */
  restoringBeforeUs: number | undefined;
  /** Recent values of the ingest clock minus `performance.now()`. The clock follows the largest. */
  private clockOffsetsUs: number[] = [];
  /** The worker's monotonic clock in its last status, and the least that the page's has been ahead of it in any status. */
  private workerClock: { lastUs: number; minOffsetUs: number } | undefined;
  private readonly clockFollower: ServerClockFollower;
  private readonly overloadDetector = new OverloadDetector();
  private isFlushRelaxed = false;
  private lastEvictionUs = 0;
  private sampleBudget = SAMPLE_BUDGET;
  private evictionSteps: Generator | undefined;
  private isSubscribed = false;
  /** The error from the last catalogue request, if it failed. */
  private catalogueError: Error | undefined;

  constructor(
    private readonly session: Session,
    firstLaunch: WorkerLaunch,
    options: LiveWorkerOptions,
  ) {
    this.name = options.server;
    this.clockFollower = new ServerClockFollower(session);
    this.token = options.token;
    this.history = options.history;
    const endpoint = new WorkerEndpoint(firstLaunch, options, {
      onMessage: (message) => this.handleMessage(message),
      onLaunchFailure: () =>
        session.telemetry.setState(({ connection }) => ({
          connection: { ...connection, detail: LAUNCH_FAILURE_TEXT },
        })),
    });
    this.liveWorker = wrap<LiveWorker>(endpoint);
    this.client = this.liveWorker.client as unknown as Remote<Client>;
    session.subscriptions.rangeRequests.subscribe((range) => this.requestRange(range));
    session.view.subscribe(() => this.updateFlushInterval());
    window.addEventListener('online', () => void this.client.retryNow());
  }

  nowUs(): number {
    return this.clockOffsetsUs.length === 0
      ? 0
      : Math.round(Math.max(...this.clockOffsetsUs) + performance.now() * MS_US);
  }

  get isRestoring(): boolean {
    return this.restoringBeforeUs !== undefined;
  }

  getQueueDelayUs(): number {
    const { workerClock } = this;
    return workerClock ? performance.now() * MS_US - workerClock.minOffsetUs - workerClock.lastUs : 0;
  }

  setSampleBudget(sampleCount: number): void {
    this.sampleBudget = sampleCount;
  }

  getAvailableRange(): Span {
    const { connection, reducedHistoryUs } = this.session.telemetry.getState();
    const toUs = this.nowUs();
    const oldestUs = Math.min(toUs - connection.serverWindowUs, connection.historyFromUs ?? toUs);
    return { fromUs: Math.max(oldestUs, toUs - (reducedHistoryUs ?? MAX_HISTORY_US)), toUs };
  }

  setHistoryToken(token: string): Promise<void> {
    this.history = { ...this.history, token };
    return this.client.setHistoryToken(token);
  }

  /** Rejects, and leaves the previous subscriptions in effect, if the client cannot request `subscriptions`. */
  subscribe(subscriptions: Subscription[]): Promise<void> {
    this.isSubscribed = subscriptions.length > 0;
    return this.client.subscribe(subscriptions);
  }

  private requestRange({ fromUs, toUs }: Span): void {
    const retainedFromUs = this.nowUs() - (this.session.telemetry.getState().reducedHistoryUs ?? MAX_HISTORY_US);
    if (toUs > retainedFromUs) void this.client.requestRange({ fromUs: Math.max(fromUs, retainedFromUs), toUs });
  }

  async refreshCatalogue(vehicles: readonly string[]): Promise<void> {
    const { telemetry } = this.session;
    const catalogue =
      telemetry.getState().hasCatalogue === false
        ? undefined
        : await this.client.fetchCatalogue().catch((error: Error) => error);
    this.catalogueError = catalogue instanceof Error ? catalogue : undefined;
    if (this.catalogueError && vehicles.length === 0) throw this.catalogueError;
    const hasCatalogue = catalogue instanceof Error ? telemetry.getState().hasCatalogue : catalogue !== undefined;
    const catalogueVehicles: CatalogueVehicle[] = [];
    if (catalogue && !(catalogue instanceof Error)) catalogueVehicles.push(...catalogue.vehicles);
    else {
      // A gateway may forward the streams and reject every other request.
      telemetry.setState({ hasCatalogue });
      for (const id of vehicles) catalogueVehicles.push({ id, signals: await this.client.discoverSignals(id) });
    }
    const fetchedAtUs = this.nowUs();
    telemetry.setState((state) => {
      const newDescriptions = catalogueVehicles.flatMap(({ id, description }) =>
        description ? [[id, description] as const] : [],
      );
      const descriptions = new Map([...state.descriptions, ...newDescriptions]);
      return {
        hasCatalogue,
        catalogues: new Map([
          ...state.catalogues,
          ...catalogueVehicles.map(({ id, signals }) => [id, { signals, fetchedAtUs }] as const),
        ]),
        descriptions: isEqual([...descriptions], [...state.descriptions]) ? state.descriptions : descriptions,
      };
    });
  }

  private handleMessage({ packets, status, errorMessage }: LiveWorkerMessage): void {
    if (errorMessage !== undefined) this.workerErrors.emit(errorMessage);
    if (status) this.handleStatus(status);
    for (const packet of packets)
      this.session.merge(unpackPacket({ ...packet, clock: shiftClockState(packet.clock, this.clockFollower.stepUs) }));
    const isEvictionDue = packets.length > 0 && Math.abs(this.nowUs() - this.lastEvictionUs) >= EVICTION_INTERVAL_US;
    this.evictionSteps ??= isEvictionDue ? this.evictInSteps() : undefined;
    if (this.evictionSteps?.next().done) this.evictionSteps = undefined;
  }

  private handleClockStep(deltaUs: number): void {
    this.clockOffsetsUs = this.clockOffsetsUs.map((offsetUs) => offsetUs + deltaUs);
    this.restoringBeforeUs &&= this.restoringBeforeUs + deltaUs;
    // An eviction in progress has a cutoff from before the step.
    this.evictionSteps = undefined;
  }

  private handleStatus(status: LiveWorkerStatus): void {
    if (status.clockStepUs !== this.clockFollower.stepUs)
      this.handleClockStep(status.clockStepUs - this.clockFollower.stepUs);
    this.clockFollower.update(status.clockStepUs, this.nowUs());
    const { telemetry, vehicleSelection } = this.session;
    const { ingestNowUs } = status;
    const { restoringBeforeUs } = this;
    const coverage =
      restoringBeforeUs === undefined ? status.coverage : markPendingBefore(status.coverage, restoringBeforeUs);
    const hasVehicles = vehicleSelection.getState().vehicles.length > 0;
    const connection = this.isSubscribed
      ? { ...status.connection, detail: status.connection.vehicles.length > 0 ? status.connection.detail : '' }
      : { ...status.connection, ...getIdleStatus(this.catalogueError, telemetry.getState().hasCatalogue, hasVehicles) };
    for (const vehicle of telemetry.getState().vehicles.values()) {
      vehicle.isDisconnected = connection.vehicles.some(
        (vehicleStatus) => vehicleStatus.vehicle === vehicle.id && !HEALTHY_STATES.includes(vehicleStatus.state),
      );
      vehicle.disconnectedSinceUs = vehicle.isDisconnected ? (vehicle.disconnectedSinceUs ?? this.nowUs()) : undefined;
      vehicle.rejectedSpans = new Map(
        status.rejectedSpans.flatMap(({ vehicle: id, name, spans }) => (id === vehicle.id ? [[name, spans]] : [])),
      );
    }
    const offsetUs = performance.now() * MS_US - status.monotonicUs;
    const minOffsetUs = Math.min(offsetUs, this.workerClock?.minOffsetUs ?? offsetUs);
    this.workerClock = { lastUs: status.monotonicUs, minOffsetUs };
    if (ingestNowUs !== undefined) {
      // The offset is from when the status was sent. Otherwise a backlog would set the clock back, and old values
      // would look current.
      const sentUs = status.monotonicUs + minOffsetUs;
      this.clockOffsetsUs = [ingestNowUs - sentUs, ...this.clockOffsetsUs.slice(0, MAX_CLOCK_OFFSETS - 1)];
    }
    const isOverloaded = this.overloadDetector.recordMessage((offsetUs - minOffsetUs) / MS_US, performance.now());
    // An unchanged status keeps its identity, so that no component renders for it.
    telemetry.setState((state) => ({
      connection: isEqual(state.connection, connection) ? state.connection : connection,
      coverage,
      isOverloaded,
    }));
    this.updateFlushInterval();
    this.statuses.emit(status);
    this.session.ticks.emit();
  }

  private updateFlushInterval(): void {
    const { telemetry, view } = this.session;
    const isRelaxed = telemetry.getState().isOverloaded || view.getState().pausedSpan !== undefined;
    if (isRelaxed !== this.isFlushRelaxed) void this.liveWorker.setFlushRelaxed(isRelaxed);
    this.isFlushRelaxed = isRelaxed;
  }

  /** Evicts old samples from one vehicle per worker message, to avoid long tasks. */
  private *evictInSteps(): Generator {
    const { telemetry, view } = this.session;
    this.lastEvictionUs = this.nowUs();
    const retentionUs = computeRetentionUs(telemetry.getState(), this.lastEvictionUs, this.sampleBudget);
    const cutoffUs = this.lastEvictionUs - retentionUs;
    telemetry.setState({ reducedHistoryUs: retentionUs < MAX_HISTORY_US ? retentionUs : undefined });
    const oldestUs = getLoadedSpan(telemetry.getState())?.fromUs ?? cutoffUs;
    if (oldestUs >= cutoffUs) return;
    for (const vehicle of telemetry.getState().vehicles.values()) {
      for (
        let deferralCount = 0;
        deferralCount < MAX_EVICTION_DEFERRALS && this.session.analysisRunner?.isBusy(vehicle);
        deferralCount++
      )
        yield;
      evictHistory(vehicle, cutoffUs, view.getState().pausedSpan, this.session.analysisRunner);
      yield;
    }
    const { pausedSpan } = view.getState();
    void this.liveWorker.evictBefore(cutoffUs, pausedSpan, oldestUs - MINUTE_US, this.clockFollower.stepUs);
  }
}

export const [provideLiveSource, useLiveSource] = createServiceContext<LiveSource>('LiveSource');
