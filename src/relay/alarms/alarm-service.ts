import { expandRuleLevels } from '../../analysis/alarms/rule-levels';
import { usesSetup } from '../../analysis/patterns';
import type { AlarmLogResponse, LoggedAlarm } from '../../protocol/alarms';
import type { TeamEntry } from '../../protocol/team';
import type { StyleRule } from '../../team/layout-schema';
import { MS_US, SECOND_US } from '../../time/units';
import { isEqual } from '../../util/equality';
import type { IngestPipeline } from '../ingest/pipeline';
import type { Logger } from '../logger';
import type { TeamStore } from '../team/team-store';
import { convertPeak, dependsOnSetup, isAlarmLayoutEntry, readAlarmConfig } from './alarm-config';
import { AlarmRecords, type RecordArchive } from './alarm-records';
import { AlarmStore } from './alarm-store';
import { AlarmThread } from './alarm-thread';
import { type ListRuns, SetupPoller } from './setup-poller';
import { TotalsStore } from './totals-store';
import type { NotificationKind } from './webhook/notification-queue';
import { WebhookNotifier } from './webhook/webhook-notifier';
import { hasDailyQuota, postMessage, type WebhookOptions } from './webhook/webhook-request';
import type { AlarmConfig, EvaluationResult } from './worker/messages';

/** An alarm that starts or ends this soon after a gap in ingest may have done so during the gap. */
const GAP_MARGIN_US = 5 * SECOND_US;

interface AlarmServiceOptions {
  pipeline: IngestPipeline;
  teamStore: TeamStore;
  archive: RecordArchive;
  listRuns?: ListRuns;
  webhook: WebhookOptions | undefined;
  logger: Logger;
}

/** Runs the team's alarm rules, keeps their log, and posts to the webhook. Without rules it has no thread or timer. */
export class AlarmService {
  readonly #records: AlarmRecords;
  readonly #store: AlarmStore;
  readonly #totals: TotalsStore;
  readonly #notifier: WebhookNotifier | undefined;
  #thread: AlarmThread | undefined;
  /** Exists only while a rule reads the set-up. */
  #setupPoller: SetupPoller | undefined;
  #config: AlarmConfig | undefined;
  #unitStyles: StyleRule[] = [];
  /** By the id of each enabled level: what it is computed from, and since when, in wall time. */
  #levels = new Map<string, { definition: unknown; sinceUs: number }>();
  #unsubscribe: (() => void) | undefined;

  constructor(private readonly options: AlarmServiceOptions) {
    const { archive, webhook, teamStore, logger } = options;
    this.#records = new AlarmRecords(archive, logger);
    this.#store = new AlarmStore(this.#records);
    this.#totals = new TotalsStore(this.#records);
    this.#notifier =
      webhook &&
      new WebhookNotifier(
        teamStore,
        this.#records,
        (message, signal) => postMessage(webhook, message, signal),
        logger,
        hasDailyQuota(webhook),
      );
  }

  /** Call it after the team's state is loaded. */
  async open(): Promise<void> {
    await this.#store.load();
    await this.#totals.load();
    await this.#notifier?.open();
    this.#unsubscribe = this.options.teamStore.subscribe(({ document, entries }) => {
      if (document === 'layout' && entries.some(isAlarmLayoutEntry)) this.#applyLayout();
      if (document === 'run-revision') this.#setupPoller?.refresh();
      if (document === 'acknowledgements') this.#applyAcknowledgements(entries);
    });
    this.#applyLayout();
  }

  /** Returns the log of `vehicles`, or of all vehicles if it is empty, without the alarms that ended before `fromUs`. */
  getLog(vehicles: readonly string[], fromUs: number): AlarmLogResponse {
    const warnings = [...(this.#thread?.warnings ?? []), ...(this.#notifier?.warnings ?? [])];
    if (this.#records.error) warnings.push(`The relay cannot save its alarm log. ${this.#records.error}`);
    if (this.#thread)
      for (const vehicle of vehicles.filter((id) => !this.options.pipeline.history.hasVehicle(id)))
        warnings.push(`The relay receives nothing from ${vehicle}, so its alarms are checked only on open pages.`);
    const alarms = this.#store.listAlarms().filter(({ endUs = fromUs }) => endUs >= fromUs);
    return { alarms: alarms.filter(({ vehicle }) => vehicles.length === 0 || vehicles.includes(vehicle)), warnings };
  }

  async close(): Promise<void> {
    this.#unsubscribe?.();
    this.#setupPoller?.close();
    this.#thread?.close();
    await this.#notifier?.close();
    await this.#records.close();
  }

  #getWallUs(): number {
    const { clock } = this.options.pipeline;
    return clock() + clock.stepUs;
  }

  #applyLayout(): void {
    const { pipeline, teamStore, logger } = this.options;
    const { config, unitStyles } = readAlarmConfig(teamStore.read('layout').values());
    this.#unitStyles = unitStyles;
    if (isEqual(config, this.#config)) return;
    this.#config = config;
    const nowUs = this.#getWallUs();
    this.#levels = new Map(
      config.alarms.flatMap(expandRuleLevels).map((level) => {
        const state = { definition: [level, config.channels], sinceUs: nowUs };
        const oldState = this.#levels.get(level.id);
        return [level.id, oldState && isEqual(oldState.definition, state.definition) ? oldState : state];
      }),
    );
    for (const alarm of this.#store.listOpenAlarms()) {
      if (this.#levels.has(alarm.levelId)) continue;
      this.#store.setAlarm({ ...alarm, endUs: nowUs });
      this.#notify('cancellation', alarm, nowUs);
    }
    this.#configureSetupPoller(config);
    if (config.alarms.length === 0) {
      this.#thread?.close();
      this.#thread = undefined;
    } else if (this.#thread) this.#thread.configure(config);
    else {
      const getInitialState = () => ({ openAlarms: this.#store.listOpenAlarms(), totals: this.#totals.listTotals() });
      const getSetups = () => this.#setupPoller?.setups;
      const onResult = ({ alarms, totals }: EvaluationResult) => {
        this.#recordAlarms(alarms);
        for (const entry of totals) this.#totals.setTotals(entry);
      };
      this.#thread = new AlarmThread(config, pipeline, { getInitialState, getSetups, onResult }, logger);
    }
  }

  #configureSetupPoller(config: AlarmConfig): void {
    const { listRuns, logger } = this.options;
    if (usesSetup(config)) {
      this.#setupPoller ??= new SetupPoller(
        listRuns,
        () => this.#getWallUs(),
        () => this.#handleSetupChange(),
        logger,
      );
    } else {
      this.#setupPoller?.close();
      this.#setupPoller = undefined;
    }
  }

  /** A change to the set-up counts as an edit of the rules that read it. */
  #handleSetupChange(): void {
    const { alarms, channels } = this.#config!;
    for (const { id } of alarms.filter((rule) => dependsOnSetup(rule, channels)).flatMap(expandRuleLevels))
      this.#levels.get(id)!.sinceUs = this.#getWallUs();
  }

  #recordAlarms(alarms: readonly LoggedAlarm[]): void {
    let earliestNewUs = Number.POSITIVE_INFINITY;
    for (const alarm of alarms) {
      const level = this.#levels.get(alarm.levelId);
      if (!level) continue;
      const { startUs, endUs } = alarm;
      const previous = this.#store.setAlarm(alarm);
      if (!previous) earliestNewUs = Math.min(earliestNewUs, startUs);
      const wasActive = previous !== undefined && previous.endUs === undefined;
      // An edited rule is evaluated over past samples too. What it finds there is logged, and not posted.
      const isNew = !previous && (endUs === undefined || endUs >= level.sinceUs || alarm.isLate);
      if (isNew) this.#notify('start', alarm, startUs);
      else if (!wasActive && endUs === undefined) this.#notify('start', alarm, this.#getWallUs());
      if ((isNew || wasActive) && endUs !== undefined) this.#notify('end', alarm, endUs);
    }
    if (earliestNewUs === Number.POSITIVE_INFINITY) return;
    // A page may acknowledge an event before this relay has found it.
    const acknowledgements = [...this.options.teamStore.read('acknowledgements').values()];
    const recentEntries = acknowledgements.filter(({ atMs }) => atMs * MS_US >= earliestNewUs);
    if (recentEntries.length > 0) this.#applyAcknowledgements(recentEntries);
    this.#store.evictExcess();
  }

  #applyAcknowledgements(entries: readonly TeamEntry[]): void {
    for (const alarm of this.#store.applyAcknowledgements(entries))
      this.#notify('acknowledgement', alarm, alarm.acknowledgement!.atUs);
  }

  #notify(kind: NotificationKind, alarm: LoggedAlarm, atUs: number): void {
    if (!this.#notifier) return;
    const { history, clock } = this.options.pipeline;
    const toUs = atUs - clock.stepUs;
    const isAfterGap = Boolean(history.confirmRange(toUs - GAP_MARGIN_US, toUs).missing?.length);
    const described = history.getDescription(alarm.vehicle)?.signals?.find(({ name }) => name === alarm.signal);
    const { peak, unit } = convertPeak(alarm, this.#unitStyles, this.#config?.channels ?? [], described?.unit);
    this.#notifier.enqueue({
      kind,
      alarm: { ...alarm, peak },
      unit,
      atUs,
      firstUs: atUs,
      count: 1,
      isAfterGap,
    });
  }
}
