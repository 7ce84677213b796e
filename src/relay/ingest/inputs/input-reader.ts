import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MessageDecoder } from '../../../decoders/message-decoder';
import type { DecodedMessage } from '../../../decoders/record';
import { isLineTail, LineSplitter } from '../../../decoders/text/line-splitter';
import type { SourceStatus } from '../../../protocol/sources';
import { MINUTE_US, MS_US, SECOND_US } from '../../../time/units';
import { getErrorMessage } from '../../../util/errors';
import type { Logger } from '../../logger';
import type { IngesterServices, MessageIngester, MessageSource } from '../sources/message-ingester';
import type { InputOptions } from '../sources/source-options';
import type { AssignedTime } from '../timestamp-assigner';
import { listenForDatagrams, openStream, type StreamConnection } from './connections';

const REOPEN_INTERVAL_MS = 500;
/** How long after its last message a connection may turn out to be lost. A serial port is checked twice in this time. */
const LOSS_DETECTION_US = SECOND_US;
const LOG_INTERVAL_US = MINUTE_US;
/** Bytes that arrive this soon after a serial port opens may continue a line that began earlier. */
const MID_LINE_WINDOW_US = 20 * MS_US;
/** How long the first line waits for the second, which shows whether it is complete. */
const FIRST_LINE_TIMEOUT_MS = 1_200;

export interface InputReaderServices extends Pick<IngesterServices, 'rejections' | 'clock'> {
  ingester: MessageIngester;
  logger: Logger;
  getArrivalTime(): AssignedTime;
  onStateChange(): void;
}

/** Reads one `--input`, and reopens it whenever it is lost. */
export class InputReader {
  readonly #decoder: MessageDecoder;
  readonly #abortController = new AbortController();
  readonly #logTimesUs = new Map<string, number>();
  #hasFailed = false;

  constructor(
    private readonly options: InputOptions,
    private readonly source: MessageSource,
    private readonly services: InputReaderServices,
  ) {
    const { columnNames } = options;
    this.#decoder = new MessageDecoder({
      prefix: '',
      valueName: 'value',
      hasDbc: services.ingester.hasDbc,
      columnNames,
    });
  }

  /** Resolves after the first attempt to open the input. It rejects only if a UDP address cannot be bound. */
  async start(): Promise<void> {
    const { address, isUnauthenticated } = this.options;
    const { logger } = this.services;
    const fields = { source: this.source.address };
    // What a device sends before it is first opened is lost, and the relay's startup gap may have ended already.
    if (address.kind !== 'stdin') {
      this.source.monitor.state = 'disconnected';
      this.services.onStateChange();
    }
    if (address.kind !== 'udp') {
      const { promise, resolve } = Promise.withResolvers<void>();
      void this.#readUntilClosed(resolve);
      return promise;
    }
    await listenForDatagrams(address, this.#abortController.signal, {
      onDatagram: (bytes) => this.#handleDatagram(bytes.toString()),
      onError: (err) => logger.warnThrottled('udp', { ...fields, err }, 'could not receive a datagram'),
    });
    if (isUnauthenticated)
      logger.warn(fields, 'this UDP input is unauthenticated: anyone who can reach it can send samples');
    this.#setState('open');
  }

  /** Returns the time of the last message while a gap may yet start there, since a stream cannot retract a confirmation. */
  getConfirmableUs(nowUs: number): number {
    const { state, lastMessageUs = Number.NEGATIVE_INFINITY } = this.source.monitor;
    const canDisconnect = state === 'open' && ['serial', 'tcp'].includes(this.options.address.kind);
    return canDisconnect && nowUs - lastMessageUs < LOSS_DETECTION_US ? lastMessageUs : Number.POSITIVE_INFINITY;
  }

  close(): void {
    this.#abortController.abort();
  }

  async #readUntilClosed(onFirstAttempt: () => void): Promise<void> {
    const { address } = this.options;
    const { signal } = this.#abortController;
    while (!signal.aborted) {
      let errorMessage = 'the other end closed the connection';
      try {
        const connection = await openStream(address, signal);
        this.#setState('open');
        onFirstAttempt();
        await this.#readStream(connection);
      } catch (error) {
        errorMessage = getErrorMessage(error).replace(/^Error:? /, '');
      }
      if (signal.aborted) break;
      if (address.kind === 'stdin') this.#setState('ended');
      else this.#setState('disconnected', errorMessage);
      onFirstAttempt();
      if (address.kind === 'stdin') return;
      await sleep(REOPEN_INTERVAL_MS, undefined, { ref: false });
    }
    onFirstAttempt();
  }

  async #readStream({ stream, close }: StreamConnection): Promise<void> {
    const { signal } = this.#abortController;
    const { kind } = this.options.address;
    const { getArrivalTime, rejections } = this.services;
    const openedUs = getArrivalTime().timeUs;
    let arrival = getArrivalTime();
    let mayStartMidLine: boolean | undefined;
    let isFirstLine = kind !== 'stdin';
    let firstLine: { text: string; arrival: AssignedTime; timer: NodeJS.Timeout } | undefined;
    const releaseFirstLine = (nextLine = ''): void => {
      if (!firstLine) return;
      const { text, arrival: firstArrival, timer } = firstLine;
      firstLine = undefined;
      clearTimeout(timer);
      if (isLineTail(text, nextLine) || (mayStartMidLine && /^[-\d.]/.test(text)))
        rejections.report(this.source, 'bad_line', 'the input was opened in the middle of this line', text);
      else this.#handleLine(text, firstArrival);
    };
    const splitter = new LineSplitter({
      onLine: (text) => {
        releaseFirstLine(text);
        // JSON and `candump` show where they start.
        if (isFirstLine && !/^[{(]/.test(text))
          firstLine = { text, arrival, timer: setTimeout(releaseFirstLine, FIRST_LINE_TIMEOUT_MS) };
        else this.#handleLine(text, arrival);
        isFirstLine = false;
      },
      onError: ({ reason, cause }, example) => rejections.report(this.source, reason, cause, example),
    });
    signal.addEventListener('abort', close);
    try {
      if (signal.aborted) return;
      for await (const bytes of stream) {
        arrival = getArrivalTime();
        mayStartMidLine ??= kind === 'serial' && arrival.timeUs - openedUs < MID_LINE_WINDOW_US;
        splitter.push(bytes);
        // A file on standard input is always readable, and must not keep streams from writing.
        await setImmediate();
      }
    } finally {
      signal.removeEventListener('abort', close);
      close();
      if (!signal.aborted) splitter.end(kind === 'stdin');
      releaseFirstLine();
    }
  }

  #handleDatagram(text: string): void {
    const arrival = this.services.getArrivalTime();
    this.source.monitor.recordMessage(arrival.timeUs);
    for (const message of this.#decoder.decodePayload(text)) this.#ingestMessage(message, text, arrival);
  }

  #handleLine(line: string, arrival: AssignedTime): void {
    if (line.trim() === '') return;
    this.source.monitor.recordMessage(arrival.timeUs);
    this.#ingestMessage(this.#decoder.decodeLine(line), line, arrival);
  }

  #ingestMessage(message: DecodedMessage, text: string, arrival: AssignedTime): void {
    const { ingester } = this.services;
    for (const pending of ingester.ingestMessage(this.source, message, text, arrival.timeUs))
      ingester.writeRecord(pending, arrival);
  }

  /** Logs each text at most once a minute, so that a device that stays absent or keeps failing does not flood the log. */
  #setState(state: SourceStatus['state'], error?: string): void {
    const { monitor, address: source } = this.source;
    const { logger, clock, onStateChange } = this.services;
    const hasChanged = monitor.state !== state;
    Object.assign(monitor, { state, error });
    if (hasChanged) onStateChange();
    const text = {
      open: 'opened an input',
      ended: 'the input has ended. The relay keeps serving',
      disconnected: `cannot read ${source}: ${error}. Trying again`,
    }[state];
    if (clock() - (this.#logTimesUs.get(text) ?? 0) < LOG_INTERVAL_US) return;
    if (state === 'disconnected' && !this.#hasFailed) this.#logTimesUs.clear();
    this.#hasFailed ||= state === 'disconnected';
    this.#logTimesUs.set(text, clock());
    logger[state === 'disconnected' ? 'warn' : 'info']({ source }, text);
  }
}
