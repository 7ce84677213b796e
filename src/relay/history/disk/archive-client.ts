import type { Logger } from '../../logger';
import { ArchiveError, type ArchiveStatus } from '../history-archive';
import { ArchiveCoverage } from './archive-coverage';
import type { ArchiveMethods, ArchiveRequest, ArchiveResponse, DiskOptions, MethodName } from './messages';
import { type ArchiveWarning, WARNINGS } from './warnings';

/** How many checks a write may remain unanswered before the disk is slow, and before it is taken as hung. */
const SLOW_CHECK_COUNT = 6;
const HUNG_CHECK_COUNT = 20;
/** For how many checks the disk still counts as slow afterwards. */
const SLOW_DISPLAY_CHECK_COUNT = 20;

/** A worker thread, or a port to `serveArchive`. */
export interface ArchivePort {
  postMessage(request: ArchiveRequest, transferred: ArrayBuffer[]): void;
  on(event: 'message', listener: (response: ArchiveResponse) => void): unknown;
  on(event: 'error', listener: (error: unknown) => void): unknown;
}

interface PendingRequest extends PromiseWithResolvers<unknown> {
  method: MethodName;
  sentCheckCount: number;
}

/** Calls the worker thread, keeps the state that it reports, and logs its warnings. */
export class ArchiveClient {
  readonly coverage = new ArchiveCoverage();
  readonly #pendingRequests = new Map<number, PendingRequest>();
  #status: ArchiveStatus;
  #lastRequestId = 0;
  #checkCount = 0;
  #slowUntilCheckCount = 0;
  #isHung = false;
  #stoppedWarning: ArchiveWarning | undefined;
  #loggedCodes = new Set<string>();

  constructor(
    private readonly port: ArchivePort,
    { directory, maxBytes }: DiskOptions,
    private readonly logger: Logger,
  ) {
    const storage = directory === undefined ? 'temporary' : 'disk';
    this.#status = { storage, directory, vehicles: [], sizeBytes: 0, maxBytes, warnings: [] };
    port.on('message', (response) => this.#handleResponse(response));
    port.on('error', (error) => {
      this.#stoppedWarning = WARNINGS.stopped(error);
      this.#rejectPending(this.#stoppedWarning, () => true);
      this.#logWarnings();
    });
  }

  getStatus(): ArchiveStatus {
    if (this.#stoppedWarning) return { ...this.#status, warnings: [this.#stoppedWarning] };
    if (this.#checkCount >= this.#slowUntilCheckCount) return this.#status;
    return { ...this.#status, warnings: [WARNINGS.slow(), ...this.#status.warnings] };
  }

  call<Name extends MethodName>(
    method: Name,
    parameters: Parameters<ArchiveMethods[Name]>,
    transferred: ArrayBuffer[] = [],
  ): Promise<ReturnType<ArchiveMethods[Name]>> {
    const warning = this.#stoppedWarning ?? (this.#isHung && method !== 'write' ? WARNINGS.slow() : undefined);
    if (warning) return Promise.reject(new ArchiveError(warning.message));
    const request: ArchiveRequest = { id: ++this.#lastRequestId, method, parameters };
    const pending = { ...Promise.withResolvers<unknown>(), method, sentCheckCount: this.#checkCount };
    this.port.postMessage(request, transferred);
    this.#pendingRequests.set(request.id, pending);
    return pending.promise as Promise<ReturnType<ArchiveMethods[Name]>>;
  }

  /**
   * Call it twice a second. If the disk has hung, it fails all but the writes. Counting calls instead of time means
   * that a pause of the whole process is not blamed on the disk.
   */
  checkProgress(): void {
    this.#checkCount++;
    const oldestWrite = this.#pendingRequests.values().find(({ method }) => method === 'write');
    const waitedCheckCount = this.#checkCount - (oldestWrite?.sentCheckCount ?? this.#checkCount);
    if (waitedCheckCount >= SLOW_CHECK_COUNT) this.markSlow();
    this.#isHung = waitedCheckCount >= HUNG_CHECK_COUNT;
    if (this.#isHung) this.#rejectPending(WARNINGS.slow(), (method) => method !== 'write');
  }

  markSlow(): void {
    this.#slowUntilCheckCount = this.#checkCount + SLOW_DISPLAY_CHECK_COUNT;
    this.#logWarnings();
  }

  #rejectPending({ message }: ArchiveWarning, isSelected: (method: MethodName) => boolean): void {
    for (const [id, { method, reject }] of this.#pendingRequests)
      if (isSelected(method) && this.#pendingRequests.delete(id)) reject(new ArchiveError(message));
  }

  #handleResponse({ id, result, errorMessage, status, coverage }: ArchiveResponse): void {
    this.#status = status;
    this.coverage.applyUpdate(coverage);
    this.#logWarnings();
    const pending = this.#pendingRequests.get(id);
    this.#pendingRequests.delete(id);
    if (errorMessage === undefined) pending?.resolve(result);
    else pending?.reject(new ArchiveError(errorMessage));
  }

  #logWarnings(): void {
    const { warnings } = this.getStatus();
    const codes = new Set(warnings.map(({ code }) => code));
    for (const { code, message } of warnings) if (!this.#loggedCodes.has(code)) this.logger.warn({ code }, message);
    for (const code of this.#loggedCodes.difference(codes)) this.logger.info({ code }, 'a history warning has ended');
    this.#loggedCodes = codes;
  }
}
