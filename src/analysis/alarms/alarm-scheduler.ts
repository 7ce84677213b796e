import type { SeriesStage } from '../channels/stages';
import { MAX_TIME_US } from '../incremental/spans';
import type { Stage } from '../incremental/stage';

/** Orders the stages that alarms depend on, and computes their recent samples before any older ones. */
export class AlarmScheduler {
  /** The rules and the channel stages that they read, in topological order. Rules that read no channel are first. */
  readonly stages: Stage[];
  /** How much earlier than the rules each stage must start, so that the filters after it have complete windows. */
  private readonly lookbacksUs = new Map<Stage, number>();

  /** `channelStages` must be in topological order. */
  constructor(ruleStages: readonly Stage[], channelStages: readonly SeriesStage[]) {
    const stagesByOutput = new Map<unknown, Stage>(channelStages.map((stage) => [stage.output, stage]));
    const getInputStages = ({ inputs }: Stage) => inputs.flatMap((input) => stagesByOutput.get(input) ?? []);
    for (const stage of ruleStages) this.lookbacksUs.set(stage, 0);
    for (const stage of [...ruleStages, ...channelStages.toReversed()]) {
      const lookbackUs = this.lookbacksUs.get(stage);
      if (lookbackUs === undefined) continue;
      for (const inputStage of getInputStages(stage)) {
        const knownUs = this.lookbacksUs.get(inputStage) ?? 0;
        this.lookbacksUs.set(inputStage, Math.max(knownUs, lookbackUs + stage.support.afterUs));
      }
    }
    this.stages = [
      ...ruleStages.filter((stage) => getInputStages(stage).length === 0),
      ...channelStages.filter((stage) => this.lookbacksUs.has(stage)),
      ...ruleStages.filter((stage) => getInputStages(stage).length > 0),
    ];
  }

  /** Whether any sample that a rule depends on has not been evaluated. */
  hasWork(): boolean {
    return this.stages.some((stage) => stage.hasWorkBefore(MAX_TIME_US));
  }

  /** Whether any sample after `fromUs` that a rule depends on has not been evaluated. */
  hasWorkAfter(fromUs: number): boolean {
    return this.stages.some((stage) => stage.hasWorkAfter(fromUs));
  }

  /** Evaluates the rules from `fromUs` onwards. It calls `hasTime` before each step, and stops if that returns false. */
  runFrom(fromUs: number, hasTime: () => boolean): void {
    for (const stage of this.stages) {
      const stageFromUs = fromUs - this.lookbacksUs.get(stage)!;
      while (stage.hasWorkAfter(stageFromUs) && !stage.isWaitingForHistory) {
        if (!hasTime()) return;
        stage.runStepFrom(stageFromUs);
      }
    }
  }
}
