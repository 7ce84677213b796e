/**
 * Runs the production client against models of Mapache or a relay, on simulated time and a simulated network. An hour takes
 * seconds.
 */
import { type ClientOptions, createClient } from '../../src/client/client';
import type { Client, SampleBatch } from '../../src/client/types';
import { createSeededRandom } from '../../src/sim/random';
import { formatSampleJson, formatSseSignal, generateSseBackfill, getSampleKey, MapacheModel } from './mapache-model';
import { QueryModel } from './query-model';
import { RelayModel } from './relay-model';

const EPOCH_US = 1_800_000_000e6;
const STEP_US = 10_000;
/** Equal samples that arrive closer together than this cannot be distinguished from a retransmission. */
const MIN_REPEAT_INTERVAL_US = 500_000;

export class SimulatedNetwork {
  /** True time. The servers' clock is this plus `serverOffsetUs`. */
  timeUs = EPOCH_US;
  serverOffsetUs = 0;
  wallOffsetUs = 0;
  /** The client's monotonic clock, which runs at `monoRate` and stops while `isAsleep`. */
  monoUs = 5e6;
  monoRate = 1;
  isAsleep = false;
  /** `up`, `cut` (connections are reset), `silent` (they hang forever) or `stall` (they resume afterwards). */
  linkState = 'up';
  bytesPerSecond = Number.POSITIVE_INFINITY;
  /** The capacity of the socket buffers between server and client. */
  bufferBytes = 256_000;
  writeTimeoutUs = 10e6;
  /** May override the response to a request by returning `{ status, contentType, body }` or `{ cutAfterBytes }`. */
  intercept = undefined;
  /** Returns how long the server takes to start its response to a request. */
  getFirstByteDelayUs = (_request) => 0;
  /** While set, samples reach the query service and no replica. */
  isBrokerDown = false;
  isQueryServiceDown = false;
  /** If set, it serves the streams instead of `replicas`. */
  relay: RelayModel | undefined;
  readonly replicas: MapacheModel[];
  readonly queryModel: QueryModel | undefined;
  readonly random;
  readonly connections = new Set();
  readonly requests = [];
  readonly published = [];
  /** The number of times that each sample was delivered, by sample key. */
  readonly deliveryCounts = new Map();
  readonly batches: SampleBatch[] = [];
  client: Client;
  private timers = [];
  private pendingFrames = [];
  private readonly cars = [];
  private nextReplicaIndex = 0;

  constructor({ seed = 1, replicas = 1, windowSec = 60, hasQueryService = false } = {}) {
    this.queryModel = hasQueryService ? new QueryModel(() => this.nowUs) : undefined;
    this.random = createSeededRandom(seed, 0);
    this.replicas = Array.from({ length: replicas }, () => new MapacheModel(() => this.nowUs, windowSec));
  }

  get nowUs() {
    return this.timeUs + this.serverOffsetUs;
  }

  /**
   * Adds a car that sends a frame of `names` at `hz`, each delayed by up to `reorderingUs`. Tests may modify the returned
   * object.
   */
  addCar({ vehicle = 'car', names = ['a', 'b', 'c', 'd'], hz = 20, reorderingUs = 0 } = {}) {
    const car = {
      vehicle,
      names,
      hz,
      reorderingUs,
      isOn: true,
      carOffsetUs: -20_000,
      nextUs: this.timeUs,
      backlog: undefined,
      /** The number of different values that each signal has for one timestamp. */
      valuesPerTimestamp: 1,
      /** The timestamp after which the clock restarts from 1 ms. A small one makes a boot loop. */
      restartAtCarUs: Number.POSITIVE_INFINITY,
      nextRestartUs: 0,
    };
    this.cars.push(car);
    return car;
  }

  /** Restarts the clock of `car` from 1 ms and discards its backlog, unless it is before `nextRestartUs`. */
  restartCar(car) {
    if (car.nextUs < car.nextRestartUs) return;
    car.nextRestartUs = car.nextUs + MIN_REPEAT_INTERVAL_US;
    car.carOffsetUs = 1000 - car.nextUs;
    car.backlog &&= [];
  }

  /** Publishes one frame. */
  publishFrame(car, carUs, createdUs = this.nowUs, delayUs = 0) {
    const samples = car.names.flatMap((name) =>
      Array.from({ length: car.valuesPerTimestamp }, (_, index) => ({
        vehicle: car.vehicle,
        name,
        carUs,
        createdUs,
        value: (carUs % 1000) + index,
      })),
    );
    this.publishSamples(samples, delayUs);
  }

  /** Publishes `samples` together, after `delayUs`. */
  publishSamples(samples, delayUs = 0) {
    this.pendingFrames.push({ dueUs: this.timeUs + delayUs, samples });
  }

  connect(
    subscriptions = [{ vehicle: 'car', patterns: ['*'] }],
    options: Partial<ClientOptions> & { recordBatches?: boolean } = {},
  ) {
    this.client = createClient({
      server: 'http://mapache.test',
      firstWindowUs: 60e6,
      random: this.random,
      openRequest: (request, listener) => this.openConnection(request, listener),
      timers: {
        getMonotonicUs: () => Math.round(this.monoUs),
        getWallClockUs: () => this.timeUs + this.wallOffsetUs,
        schedule: (delayUs, callback) => {
          const timer = { dueUs: this.monoUs + delayUs, callback };
          this.timers.push(timer);
          return () => {
            timer.callback = undefined;
          };
        },
      },
      onSamples: (batch) => {
        if (options.recordBatches) this.batches.push(batch);
        for (const [index, name] of batch.names.entries()) {
          const key = this.getDeliveryKey({
            vehicle: batch.vehicle,
            name,
            carUs: batch.carUs[index],
            value: batch.values[index],
            createdUs: batch.ingestUs[index],
          });
          this.deliveryCounts.set(key, (this.deliveryCounts.get(key) ?? 0) + 1);
        }
      },
      ...options,
    });
    this.client.subscribe(subscriptions);
    return this.client;
  }

  /**
   * A sample's identity. A restarted clock repeats a timestamp at another `createdUs`, which all replicas share and the
   * query service does not return.
   */
  private getDeliveryKey({ vehicle, name, carUs, value, createdUs }) {
    return `${getSampleKey(vehicle, name, carUs)} ${value} ${this.queryModel ? '' : createdUs}`;
  }

  hasReceived = (sample) => this.deliveryCounts.has(this.getDeliveryKey(sample));

  /**
   * Counts the samples published in a span and never delivered, and the samples delivered more than once. By default it
   * excludes the last second, which is in flight.
   */
  countDeliveryErrors(fromUs = 0, toUs = this.nowUs - 1e6) {
    const lost = this.published.filter(
      (sample) => sample.createdUs >= fromUs && sample.createdUs < toUs && !this.hasReceived(sample),
    );
    return { lost: lost.length, repeated: [...this.deliveryCounts.values()].filter((count) => count > 1).length };
  }

  /** The total seconds of each coverage kind for the first pattern. */
  getCoverageSeconds() {
    const sums = { live: 0, backfilled: 0, pending: 0, lost: 0, silent: 0 };
    for (const { kind, fromUs, toUs } of this.client.getCoverage()[0].spans) sums[kind] += (toUs - fromUs) / 1e6;
    return sums;
  }

  setLinkState(linkState) {
    this.linkState = linkState;
    for (const connection of this.connections) {
      if (linkState === 'cut') connection.isBroken = true;
      if (linkState === 'silent') connection.isDead = true;
    }
  }

  /** Sets the link to `linkState` for `seconds`, and then restores it. */
  runOutage(linkState, seconds) {
    this.setLinkState(linkState);
    this.runFor(seconds);
    this.setLinkState('up');
  }

  useRelay(historyFromUs) {
    this.relay = new RelayModel(() => this.nowUs, this.replicas[0].windowSec, historyFromUs);
  }

  /** The relay stays down until `relay.start()`. */
  killRelay() {
    this.relay.kill();
    for (const connection of this.connections) connection.isBroken ||= connection.readRelay !== undefined;
  }

  restartReplica(replica = this.replicas[0]) {
    replica.clearCache();
    for (const connection of this.connections) {
      if (connection.replica !== replica) continue;
      connection.subscriber?.close();
      connection.isBroken = true;
    }
  }

  /**
   * Advances time by `seconds`, or until `shouldStop`, which is called at each step, returns true. Returns the elapsed
   * seconds.
   */
  runFor(seconds, shouldStop = undefined) {
    const startUs = this.timeUs;
    while (this.timeUs < startUs + seconds * 1e6 && shouldStop?.() !== true) this.advanceStep();
    return (this.timeUs - startUs) / 1e6;
  }

  private advanceStep() {
    this.timeUs += STEP_US;
    for (const car of this.cars) this.generateFrames(car);
    if (this.pendingFrames.some(({ dueUs }) => dueUs <= this.timeUs)) this.publishDueFrames();
    for (const connection of this.connections) this.fillSendBuffer(connection);
    if (this.isAsleep) return;
    this.monoUs += STEP_US * this.monoRate;
    const byteBudget =
      (this.bytesPerSecond * STEP_US) /
      1e6 /
      Math.max(1, [...this.connections].filter(({ sendBuffer }) => sendBuffer.length > 0).length);
    for (const connection of [...this.connections]) this.deliverToClient(connection, byteBudget);
    if (!this.timers.some(({ dueUs }) => dueUs <= this.monoUs)) return;
    const dueTimers = this.timers.filter(({ dueUs }) => dueUs <= this.monoUs);
    this.timers = this.timers.filter(({ dueUs }) => dueUs > this.monoUs);
    for (const timer of dueTimers) timer.callback?.();
  }

  private generateFrames(car) {
    for (; car.nextUs <= this.timeUs; car.nextUs += Math.round(1e6 / car.hz)) {
      if (!car.isOn) continue;
      if (car.nextUs + car.carOffsetUs > car.restartAtCarUs) this.restartCar(car);
      if (car.backlog) car.backlog.push(car.nextUs + car.carOffsetUs);
      else
        this.publishFrame(
          car,
          car.nextUs + car.carOffsetUs,
          car.nextUs + this.serverOffsetUs,
          this.random() * car.reorderingUs,
        );
    }
  }

  /**
   * Publishes the frames that the car logged while out of radio range, which starts when `car.backlog` is set to an
   * empty array.
   */
  uploadBacklog(car) {
    for (const [index, carUs] of (car.backlog ?? []).entries())
      this.publishFrame(car, carUs, this.nowUs - 5000 + index);
    car.backlog = undefined;
    car.nextRestartUs = car.nextUs + MIN_REPEAT_INTERVAL_US;
  }

  private publishDueFrames() {
    const dueFrames = this.pendingFrames.filter(({ dueUs }) => dueUs <= this.timeUs).sort((a, b) => a.dueUs - b.dueUs);
    this.pendingFrames = this.pendingFrames.filter(({ dueUs }) => dueUs > this.timeUs);
    for (const sample of dueFrames.flatMap(({ samples }) => samples)) {
      this.published.push(sample);
      this.queryModel?.insert(sample);
      if (this.relay) this.relay.publish(sample);
      else if (!this.isBrokerDown) for (const replica of this.replicas) replica.publish(sample);
    }
  }

  private openConnection({ url, headers, body }, listener) {
    const request = { url: new URL(url), headers, body, timeUs: this.timeUs };
    const connection = {
      request,
      listener,
      sendBuffer: '',
      sentBytes: 0,
      firstByteUs: this.timeUs + this.getFirstByteDelayUs(request),
      isBroken: this.linkState === 'cut',
      isDead: this.linkState === 'silent',
    };
    this.requests.push(request);
    this.connections.add(connection);
    return {
      setPaused: (isPaused) => Object.assign(connection, { isPaused }),
      close: () => this.closeConnection(connection),
    };
  }

  private closeConnection(connection) {
    connection.subscriber?.close();
    this.connections.delete(connection);
  }

  private startResponse(connection) {
    const { url, headers, body } = connection.request;
    const setResponse = (status, contentType, sendBuffer) =>
      Object.assign(connection, { head: [status, contentType], sendBuffer, isEnding: true });
    const override = this.intercept?.(connection.request);
    const replica = this.replicas[this.nextReplicaIndex++ % this.replicas.length];
    Object.assign(connection, { respondedUs: this.timeUs, replica, cutAfterBytes: override?.cutAfterBytes });
    if (override?.status)
      return setResponse(override.status, override.contentType ?? 'application/json', override.body ?? '');
    if (!url.pathname.startsWith('/live/')) {
      if (this.isQueryServiceDown) return setResponse(502, 'text/html', '');
      const query = { path: url.pathname, query: url.searchParams, authorization: headers.Authorization, body };
      const reply = this.queryModel?.handleRequest(query) ?? { status: 404, body: '404 page not found' };
      connection.replica = undefined;
      return setResponse(reply.status, 'application/json', JSON.stringify(reply.body));
    }
    if (this.relay) {
      if (!this.relay.isRunning) return Object.assign(connection, { isBroken: true });
      const readRelay = this.relay.openStream(url.searchParams);
      return Object.assign(connection, { head: [200, 'text/event-stream'], readRelay });
    }
    if (url.pathname === '/live/stats') return setResponse(200, 'application/json', JSON.stringify(replica.getStats()));
    const subscriber = replica.subscribe(url.searchParams, headers['Last-Event-ID']);
    if (subscriber.error)
      return setResponse(subscriber.status, 'application/json', JSON.stringify({ error: subscriber.error }));
    connection.subscriber = subscriber;
    if (url.protocol === 'ws:') return Object.assign(connection, { sendBuffer: '[]\n' });
    return Object.assign(connection, {
      head: [200, 'text/event-stream'],
      backfill: generateSseBackfill(subscriber.backfill, 20),
    });
  }

  private fillSendBuffer(connection) {
    if (connection.isDead || connection.isBroken || connection.isEnding) return;
    if (this.timeUs < connection.firstByteUs) return;
    if (connection.respondedUs === undefined && this.linkState !== 'stall') this.startResponse(connection);
    if (connection.readRelay && connection.sendBuffer.length < this.bufferBytes) {
      const text = connection.readRelay();
      connection.isEnding = text === undefined;
      connection.sendBuffer += text ?? '';
    }
    if (!connection.subscriber) return;
    const isWebSocket = connection.request.url.protocol === 'ws:';
    while (connection.backfill && connection.sendBuffer.length < this.bufferBytes) {
      const { value } = connection.backfill.next();
      if (value === undefined) connection.backfill = undefined;
      else connection.sendBuffer += value;
    }
    if (connection.backfill) connection.isEnding = this.timeUs - connection.respondedUs > this.writeTimeoutUs;
    else if (connection.sendBuffer.length < this.bufferBytes) {
      for (const sample of connection.subscriber.take())
        connection.sendBuffer += isWebSocket ? `${formatSampleJson(sample)}\n` : formatSseSignal(sample);
      if (!isWebSocket && (this.timeUs - connection.respondedUs + STEP_US) % 25e6 === 0)
        connection.sendBuffer += ': keepalive\n\n';
    }
  }

  private deliverToClient(connection, byteBudget) {
    const { listener, head, request, cutAfterBytes = Number.POSITIVE_INFINITY } = connection;
    if (!this.connections.has(connection) || connection.isDead || connection.isPaused || this.linkState === 'stall')
      return;
    const isWebSocket = request.url.protocol === 'ws:';
    if (
      connection.isBroken ||
      connection.sentBytes >= cutAfterBytes ||
      (connection.isEnding && (isWebSocket || (!head && !connection.sendBuffer)))
    ) {
      this.closeConnection(connection);
      return listener.onEnd(connection.isBroken ? 'connection reset' : undefined);
    }
    connection.head = undefined;
    if (head) listener.onHeaders(...head);
    let length = Math.min(connection.sendBuffer.length, Math.ceil(byteBudget), cutAfterBytes - connection.sentBytes);
    if (length === 0 || !this.connections.has(connection)) return;
    if (isWebSocket) length = connection.sendBuffer.indexOf('\n', length - 1) + 1;
    const text = connection.sendBuffer.slice(0, length);
    connection.sendBuffer = connection.sendBuffer.slice(length);
    connection.sentBytes += length;
    listener.onData(isWebSocket ? text.split('\n').slice(0, -1) : [text], length);
  }
}
