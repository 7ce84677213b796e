import { type RunSetup, toRunSetups } from '../../analysis/setup/run-setups';
import type { RunList, RunQuery } from '../../protocol/history';
import { isEqual } from '../../util/equality';
import type { Logger } from '../logger';
import { IDLE_TIMEOUT_US } from './worker/messages';

/** A run that starts after a silence is announced by no event. */
const POLL_INTERVAL_MS = 5_000;

/** Undefined if the relay stores no runs. */
export type ListRuns = ((query: RunQuery) => Promise<RunList>) | undefined;

/** Keeps a copy of the recent runs' set-up notes. */
export class SetupPoller {
  /** Undefined until the first response. */
  setups: readonly RunSetup[] | undefined;
  readonly #timer = setInterval(() => this.refresh(), POLL_INTERVAL_MS);
  #isListing = false;
  #isOutdated = false;

  /** `onChange` is not called for the first response. */
  constructor(
    private readonly listRuns: ListRuns,
    private readonly getWallUs: () => number,
    private readonly onChange: () => void,
    private readonly logger: Logger,
  ) {
    this.refresh();
  }

  refresh(): void {
    this.#isOutdated = true;
    if (!this.#isListing) void this.#listWhileOutdated();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#isOutdated = false;
  }

  async #listWhileOutdated(): Promise<void> {
    this.#isListing = true;
    try {
      while (this.#isOutdated) {
        this.#isOutdated = false;
        const list = await this.listRuns?.({ fromUs: this.getWallUs() - IDLE_TIMEOUT_US });
        const setups = toRunSetups(list?.runs ?? []);
        if (isEqual(setups, this.setups)) continue;
        if (this.setups) this.onChange();
        this.setups = setups;
      }
    } catch (err) {
      this.logger.warnThrottled('set-up notes', { err }, 'could not read the set-up notes that alarm rules use');
    }
    this.#isListing = false;
  }
}
