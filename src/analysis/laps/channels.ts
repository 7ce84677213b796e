import type { Span } from '../../time/span';
import { isEqual } from '../../util/equality';
import type { ChannelGraph, ChannelNode, LapChannelProvider } from '../channels/channel-graph';
import type { LapSettings } from '../definitions';
import { MIN_TIME_US } from '../incremental/spans';
import type { LapTrace } from '../results';
import { LAP_CHANNEL_NAMES, LAP_CHANNELS } from './channel-names';
import {
  type ChannelLap,
  LapChannelStage,
  LapDeltaStage,
  LapDistanceStage,
  type LapTimeline,
  LapTimeStage,
} from './channel-stages';
import { getDistanceSource, getLapSourceSignals, getSourceSignals } from './settings';

/** What each lap is compared with: the best of the laps before it, the lap before it, or one fixed lap. */
export type LapReference = 'best' | 'previous' | LapTrace;

interface TimedSpan extends Span {
  /** The lap time, or NaN if it is unknown. */
  timeUs: number;
  crossingGaps: readonly Span[];
}

/** Adds the lap channels to a graph, and recomputes them when the laps or the reference change. */
export class LapChannels implements LapTimeline {
  laps: readonly ChannelLap[] = [];
  stages: LapChannelStage[] = [];
  private bounds: readonly TimedSpan[] = [];
  private reference: LapReference = 'best';

  constructor(readonly getTrace: (startUs: number) => LapTrace | undefined) {}

  get fixedReference(): LapTrace | undefined {
    return typeof this.reference === 'string' ? undefined : this.reference;
  }

  createProvider(settings: LapSettings | undefined): LapChannelProvider | undefined {
    if (!settings) return undefined;
    const inputNames = [...getSourceSignals(getDistanceSource(settings)), ...getLapSourceSignals(settings)];
    if (inputNames.length === 0 || inputNames.some((name) => LAP_CHANNEL_NAMES.includes(name))) return undefined;
    return { inputNames, createNodes: (graph) => this.createNodes(graph, settings, inputNames[0]!) };
  }

  attachGraph(graph: ChannelGraph): void {
    this.stages = [...graph.stages.values()].filter((stage) => stage instanceof LapChannelStage);
  }

  setReference(reference: LapReference): void {
    if (isEqual(reference, this.reference)) return;
    this.reference = reference;
    this.setBounds(this.bounds);
    for (const stage of this.stages) if (stage instanceof LapDeltaStage) stage.invalidateFrom(MIN_TIME_US);
  }

  setBounds(bounds: readonly TimedSpan[]): void {
    const laps: ChannelLap[] = [];
    let reference: TimedSpan | undefined;
    for (const lap of bounds) {
      const { fromUs, toUs, timeUs, crossingGaps } = lap;
      if (fromUs > MIN_TIME_US && !crossingGaps.some((gap) => gap.toUs === fromUs))
        laps.push({
          fromUs,
          toUs: crossingGaps[0]?.fromUs ?? toUs,
          reference: reference && { fromUs: reference.fromUs, toUs: reference.toUs },
        });
      if (timeUs > 0 && (!reference || this.reference === 'previous' || timeUs < reference.timeUs)) reference = lap;
    }
    const firstChanges = [
      laps.find((lap, index) => !isEqual(lap, this.laps[index])),
      this.laps.find((lap, index) => !isEqual(lap, laps[index])),
    ].flatMap((lap) => lap?.fromUs ?? []);
    this.bounds = bounds;
    this.laps = laps;
    if (firstChanges.length > 0) for (const stage of this.stages) stage.invalidateFrom(Math.min(...firstChanges));
  }

  private createNodes(graph: ChannelGraph, settings: LapSettings, clockName: string): Map<string, ChannelNode> {
    const source = getDistanceSource(settings);
    const getNodes = (names: string[]) => names.map((name) => graph.getNode(name));
    const nodes = new Map<string, ChannelNode>();
    const addNode = (id: keyof typeof LAP_CHANNELS, inputs: ChannelNode[], createStage: () => LapChannelStage) => {
      const definition = `lap ${id} ${JSON.stringify(source)} ${inputs.map(({ key }) => key)}`;
      const node = graph.getOrCreateStage(definition, inputs, createStage);
      nodes.set(LAP_CHANNELS[id].name, node);
      return node;
    };
    const time = addNode('time', getNodes([clockName, ...getLapSourceSignals(settings)]), () => new LapTimeStage(this));
    if (!source) return nodes;
    const sourceNodes = getNodes(getSourceSignals(source));
    const distance = addNode('distance', sourceNodes, () => new LapDistanceStage(this, source));
    addNode('delta', [distance, time, ...sourceNodes], () => new LapDeltaStage(this, false));
    addNode('predicted', [distance, time, ...sourceNodes], () => new LapDeltaStage(this, true));
    return nodes;
  }
}
