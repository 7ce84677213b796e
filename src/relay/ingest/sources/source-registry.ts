import type { SourceStatus, UnreadTopic } from '../../../protocol/sources';
import { MINUTE_US, SECOND_US } from '../../../time/units';
import type { Logger } from '../../logger';
import { formatExample, type SourceIdentity, SourceMonitor } from './source-monitor';

const MAX_LISTED_TOPICS = 500;
const MAX_UNREAD_TOPICS = 100;
/** When a list is full, an entry that has been idle for this long is removed. */
const IDLE_TIMEOUT_US = MINUTE_US;
const LOG_INTERVAL_US = 10 * SECOND_US;
const MAX_LOG_LINES_PER_INTERVAL = 10;
const MAX_LOGGED_CAN_IDS = 20;

/** Returns the arguments that would read `topic` and the others under its first level. */
function getTopicFlag(topic: string): string {
  const root = /^\/?[^/]*\//.exec(topic)?.[0];
  const template = (root ? `${root}#` : topic).replace(/[^/]*[{}\p{Cc}][^/]*/gu, '{name}');
  return `--topic '${template.replaceAll("'", "'\\''")}'`;
}

/** The monitors of all inputs and topics, and the topics that nobody reads. It logs what changes, at a limited rate. */
export class SourceRegistry {
  readonly #inputs: SourceMonitor[] = [];
  readonly #topics = new Map<string, SourceMonitor>();
  readonly #unreadTopics = new Map<string, { flag: string; messageCount: number; lastUs: number; isLogged: boolean }>();
  readonly #loggedMonitors = new Set<SourceMonitor>();
  #logInterval = { startUs: 0, lineCount: 0 };

  constructor(
    private readonly logger: Logger,
    private readonly hasDbc: boolean,
  ) {}

  addInput(identity: SourceIdentity, nowUs: number): SourceMonitor {
    const monitor = new SourceMonitor(identity, nowUs);
    this.#inputs.push(monitor);
    return monitor;
  }

  /** When the list is full, further topics share the monitor of their `template`. */
  getTopicMonitor(topic: string, vehicle: string, template: string, nowUs: number): SourceMonitor {
    const isListed = this.#topics.size < MAX_LISTED_TOPICS;
    let monitor = this.#topics.get(topic) ?? (isListed ? undefined : this.#topics.get(template));
    if (!monitor) {
      const identity = isListed
        ? { name: formatExample(topic), vehicle: formatExample(vehicle) }
        : { name: template, vehicle: '' };
      monitor = new SourceMonitor({ kind: 'mqtt', ...identity }, nowUs);
      this.#topics.set(isListed ? topic : template, monitor);
    }
    return monitor;
  }

  recordUnreadTopic(fullTopic: string, nowUs: number): void {
    const topic = formatExample(fullTopic);
    const entry = this.#unreadTopics.get(topic) ?? this.#addUnreadTopic(topic, getTopicFlag(fullTopic.slice(0, 200)));
    if (!entry) return;
    entry.messageCount++;
    entry.lastUs = nowUs;
  }

  /** Updates the rates, and logs the changes. Call it once a second. */
  update(nowUs: number): void {
    if (nowUs - this.#logInterval.startUs >= LOG_INTERVAL_US) {
      this.#logInterval = { startUs: nowUs, lineCount: 0 };
      this.#loggedMonitors.clear();
    }
    this.#logUnreadTopics();
    for (const monitor of [...this.#inputs, ...this.#topics.values()]) {
      monitor.addRateCheckpoint(nowUs);
      if (monitor.hasChanged && !this.#loggedMonitors.has(monitor)) this.#logChange(monitor, nowUs);
    }
    if (this.#topics.size >= MAX_LISTED_TOPICS)
      for (const [topic, { lastMessageUs = nowUs }] of this.#topics)
        if (nowUs - lastMessageUs > IDLE_TIMEOUT_US) this.#topics.delete(topic);
    if (this.#unreadTopics.size >= MAX_UNREAD_TOPICS)
      for (const [topic, { lastUs }] of this.#unreadTopics)
        if (nowUs - lastUs > IDLE_TIMEOUT_US) this.#unreadTopics.delete(topic);
  }

  getInputStatuses(nowUs: number): SourceStatus[] {
    return this.#inputs.map((monitor) => monitor.getStatus(nowUs));
  }

  getTopicStatuses(nowUs: number): SourceStatus[] {
    return Array.from(this.#topics.values(), (monitor) => monitor.getStatus(nowUs));
  }

  getUnreadTopics(nowUs: number): UnreadTopic[] {
    return Array.from(this.#unreadTopics, ([topic, { flag, messageCount, lastUs }]) => ({
      topic,
      flag,
      messageCount,
      ageUs: nowUs - lastUs,
    }));
  }

  /** A full list still takes a topic that needs a new flag, so that one busy publisher does not hide another. */
  #addUnreadTopic(topic: string, flag: string) {
    const { size } = this.#unreadTopics;
    const isKnownFlag = this.#unreadTopics.values().some((entry) => entry.flag === flag);
    if (size >= (isKnownFlag ? MAX_UNREAD_TOPICS : 2 * MAX_UNREAD_TOPICS)) return undefined;
    const entry = { flag, messageCount: 0, lastUs: 0, isLogged: isKnownFlag };
    this.#unreadTopics.set(topic, entry);
    return entry;
  }

  #reserveLogLine(): boolean {
    return this.#logInterval.lineCount++ < MAX_LOG_LINES_PER_INTERVAL;
  }

  #logUnreadTopics(): void {
    for (const [topic, entry] of this.#unreadTopics) {
      if (entry.isLogged || !this.#reserveLogLine()) continue;
      entry.isLogged = true;
      this.logger.warn({ topic }, `nobody reads this topic. To read it, add ${entry.flag}`);
    }
  }

  #logChange(monitor: SourceMonitor, nowUs: number): void {
    const { name, vehicle, formats, times, undefinedCanIds } = monitor.getStatus(nowUs);
    // Wait for the time unit, so that a new source takes one line.
    if ((times.length === 0 && undefinedCanIds.length === 0) || !this.#reserveLogLine()) return;
    monitor.hasChanged = false;
    this.#loggedMonitors.add(monitor);
    if (times.length > 0) this.logger.info({ source: name, vehicle, formats, times }, 'reading a source');
    if (undefinedCanIds.length === 0) return;
    const ids = undefinedCanIds.slice(0, MAX_LOGGED_CAN_IDS).map(({ id }) => id);
    this.logger.warn(
      { source: name, idCount: undefinedCanIds.length, ids },
      this.hasDbc ? 'no DBC file defines these CAN ids' : 'CAN frames cannot be decoded without --dbc FILE',
    );
  }
}
