/**
 * The user's acknowledgements and pinned laps. Unlike the rest of an analysis snapshot they cannot be computed again
 * from samples, so they are stored separately, and applied over whichever snapshot is restored.
 */

import { isSameLapStart } from '../../analysis/laps/boundaries';
import type { AlarmAcknowledgement } from '../../analysis/results';
import { MS_US, SECOND_US } from '../../time/units';
import { createId } from '../../util/random-id';
import type { VehicleData } from '../session/telemetry';
import { type Entries, type EntryStore, mergeEntries, setEntries } from '../storage/entries';
import { isSameVehicleTime } from './persistence';
import type { VehicleAnalysisTask } from './vehicle-task';

type EditAction = ({ kind: 'acknowledgement' } & AlarmAcknowledgement) | { kind: 'pin' | 'unpin'; startUs: number };

/** Its times are in the vehicle time that `offsetUs` identifies. */
export type AnalysisEdit = EditAction & { vehicle: string; offsetUs: number };

type Task = Pick<VehicleAnalysisTask, 'vehicle' | 'analysis'>;

/** What has been applied to one task. */
interface AppliedState {
  entries: Entries<AnalysisEdit>;
  /** By entry key, in the task's vehicle time, which a later change of the offset does not affect. */
  actions: Map<string, EditAction | undefined>;
  /** The acknowledgements that are ahead of the page's clock, each with the `performance.now()` until which it is retried. */
  retryDeadlinesMs: Map<string, number>;
  offsetUs: number;
}

/** An edit's times are never this far after the live edge, unless the server's clock has stepped back since. */
const MAX_LEAD_US = 5 * SECOND_US;

/** Converts `edit` to the vehicle's time. */
export function toAction(edit: AnalysisEdit, vehicle: VehicleData): EditAction {
  const shiftUs = isSameVehicleTime(vehicle, edit) ? 0 : edit.offsetUs - vehicle.clock.offsetUs;
  if (edit.kind !== 'acknowledgement') return { kind: edit.kind, startUs: edit.startUs + shiftUs };
  return { ...edit, timesUs: edit.timesUs.map((atUs) => atUs + shiftUs) };
}

/** Returns how far `action` is in the future, where it could match a new alarm. */
function measureLeadUs(action: EditAction, vehicle: VehicleData, nowUs: number): number {
  return action.kind === 'acknowledgement' ? Math.max(...action.timesUs) + vehicle.clock.offsetUs - nowUs : 0;
}

export class AnalysisEdits {
  private readonly appliedStates = new WeakMap<Task, AppliedState>();

  constructor(private readonly store: EntryStore<AnalysisEdit>) {}

  acknowledge(task: Task, eventIds: readonly string[]): void {
    const acknowledgements = task.analysis.acknowledge(eventIds);
    this.addEdits(
      task,
      acknowledgements.map((acknowledgement) => ({ kind: 'acknowledgement', ...acknowledgement })),
    );
  }

  /** A lap that the new pin displaces is unpinned explicitly, so that it does not return when another is unpinned. */
  setLapPinned(task: Task, startUs: number, isPinned: boolean): void {
    const { analysis } = task;
    const otherStartsUs = analysis.pinnedLaps.filter((atUs) => !isSameLapStart(atUs, startUs));
    analysis.pinLaps(isPinned ? [...otherStartsUs, startUs] : otherStartsUs);
    const displacedStartsUs = otherStartsUs.filter((atUs) => !analysis.pinnedLaps.includes(atUs));
    this.addEdits(task, [
      ...displacedStartsUs.map((atUs) => ({ kind: 'unpin' as const, startUs: atUs })),
      { kind: isPinned ? 'pin' : 'unpin', startUs },
    ]);
  }

  /** Applies the edits of the task's vehicle, unless they are already applied. `nowUs` is on the shared axis. */
  applyEdits(task: Task, nowUs: number): void {
    const { vehicle, analysis } = task;
    const appliedState = this.appliedStates.get(task);
    if (appliedState && !isSameVehicleTime(vehicle, appliedState)) this.updateOffsets(task, appliedState);
    const entries = this.store.getState();
    const retryDeadlinesMs = appliedState?.retryDeadlinesMs ?? new Map<string, number>();
    const isUnchanged = appliedState?.entries === entries;
    if (isUnchanged && retryDeadlinesMs.size === 0) return;
    const resolveAction = (key: string, edit: AnalysisEdit): EditAction | undefined => {
      const deadlineMs = retryDeadlinesMs.get(key);
      retryDeadlinesMs.delete(key);
      const isResolved = deadlineMs === undefined ? appliedState?.actions.has(key) : performance.now() > deadlineMs;
      if (isResolved) return appliedState?.actions.get(key);
      const action = toAction(edit, vehicle);
      const leadUs = measureLeadUs(action, vehicle, nowUs);
      if (leadUs <= MAX_LEAD_US) return action;
      // An edit that arrives now is ahead because this page lags. One that was already stored may predate a step back of
      // the server's clock, so it applies only if the page's clock catches up faster than time passes.
      const delayMs = appliedState ? Number.POSITIVE_INFINITY : (leadUs - 2 * MAX_LEAD_US) / MS_US;
      retryDeadlinesMs.set(key, deadlineMs ?? performance.now() + delayMs);
      return undefined;
    };
    const actions = new Map<string, EditAction | undefined>();
    for (const { key, value } of entries)
      if (value?.vehicle === vehicle.id) actions.set(key, resolveAction(key, value));
    if (isUnchanged && actions.entries().every(([key, action]) => action === appliedState.actions.get(key))) return;
    const offsetUs = appliedState?.offsetUs ?? vehicle.clock.offsetUs;
    this.appliedStates.set(task, { entries, actions, retryDeadlinesMs, offsetUs });
    const acknowledgements: AlarmAcknowledgement[] = [];
    let pinnedUs = analysis.pinnedLaps;
    for (const action of actions.values()) {
      if (action?.kind === 'acknowledgement') acknowledgements.push(action);
      else if (action) {
        const otherStartsUs = pinnedUs.filter((atUs) => !isSameLapStart(atUs, action.startUs));
        pinnedUs = action.kind === 'pin' ? [...otherStartsUs, action.startUs] : otherStartsUs;
      }
    }
    analysis.setAcknowledgements(acknowledgements);
    analysis.pinLaps(pinnedUs);
  }

  /**
   * Stores the applied edits again with the vehicle's new offset, as after a step of the server's clock, so that the next
   * page finds them at the same samples.
   */
  private updateOffsets({ vehicle }: Task, appliedState: AppliedState): void {
    const context = { vehicle: vehicle.id, offsetUs: vehicle.clock.offsetUs };
    appliedState.offsetUs = context.offsetUs;
    const entries = this.store.getState();
    const updatedEntries = entries.flatMap(({ key, version, value }) => {
      // The edit's author had applied the step earlier, so this page converted its times with the wrong offset.
      if (value && isSameVehicleTime(vehicle, value) && !appliedState.retryDeadlinesMs.has(key))
        appliedState.actions.delete(key);
      const action = appliedState.actions.get(key);
      return action ? { key, version: version + 1, value: { ...action, ...context } } : [];
    });
    this.store.setState(mergeEntries(entries, updatedEntries), true);
  }

  private addEdits(task: Task, actions: readonly EditAction[]): void {
    const context = { vehicle: task.vehicle.id, offsetUs: task.vehicle.clock.offsetUs };
    const changes = actions.map((action) => [createId(), { ...action, ...context }] as const);
    for (const [key, action] of changes) this.appliedStates.get(task)?.actions.set(key, action);
    setEntries(this.store, changes);
  }
}
