import {
  type ControlMessage,
  createFrameEncoder,
  encodeControlMessage,
  type ReplaySummary,
  type SampleOrigin,
} from '../../protocol/messages';
import type { FrameKind } from '../../protocol/request';
import type { IngestedSample } from '../history/sample';
import type { ClientConnection } from './connection';
import { getRowJson } from './row-json';

/** Writes a stream in Mapache's format or in the protocol extension's. Each call must be awaited before the next. */
export interface StreamEncoder {
  writeControlMessage(message: Exclude<ControlMessage, ReplaySummary>): Promise<void>;
  writeSamples(origin: SampleOrigin, samples: readonly IngestedSample[]): Promise<void>;
  /** Called on every stream. `summary` is set if the client requested a replay with the protocol extension. */
  endReplay(summary: ReplaySummary | undefined): Promise<void>;
}

const HEARTBEATS_PER_KEEPALIVE = 25;
const MAX_FRAME_LENGTH = 4_000_000;

export function createMapacheEncoder(connection: ClientConnection): StreamEncoder {
  let cursorUs: number | undefined;
  let heartbeatCount = 0;
  return {
    async writeControlMessage({ type }) {
      if (type === 'hello') await connection.sendArrayFragment('[', { isFirst: true, isLast: false });
      if (type === 'heartbeat' && ++heartbeatCount % HEARTBEATS_PER_KEEPALIVE === 0) await connection.sendKeepAlive();
    },
    writeSamples(origin, samples) {
      if (origin === 'live') return connection.sendRows(samples);
      const separator = cursorUs === undefined ? '' : ',';
      cursorUs = samples.at(-1)!.createdUs;
      return connection.sendArrayFragment(separator + samples.map(getRowJson).join(','), {
        isFirst: false,
        isLast: false,
      });
    },
    async endReplay(summary) {
      await connection.sendArrayFragment(']', { isFirst: false, isLast: true, cursorUs });
      if (summary) await connection.sendMessage(summary.type, encodeControlMessage(summary));
    },
  };
}

/** Groups `samples` by vehicle, into frames that stay below the client's message size limit. */
function splitIntoFrames(samples: readonly IngestedSample[]): IngestedSample[][] {
  const frames: IngestedSample[][] = [];
  const openFrames = new Map<string, IngestedSample[]>();
  let totalLength = 0;
  for (const sample of samples) {
    let frame = openFrames.get(sample.vehicle);
    if (!frame) {
      frame = [];
      frames.push(frame);
      openFrames.set(sample.vehicle, frame);
    }
    frame.push(sample);
    totalLength += sample.json.length;
    if (totalLength < MAX_FRAME_LENGTH) continue;
    openFrames.clear();
    totalLength = 0;
  }
  return frames;
}

export function createExtensionEncoder(connection: ClientConnection, frameKind: FrameKind): StreamEncoder {
  const encodeFrame = createFrameEncoder(frameKind);
  const writeControlMessage = (message: ControlMessage) =>
    connection.sendMessage(message.type, encodeControlMessage(message));
  return {
    writeControlMessage,
    async writeSamples(origin, samples) {
      const encodable =
        frameKind === 'rows'
          ? samples.map((sample) => (sample.json ? sample : { ...sample, json: getRowJson(sample) }))
          : samples;
      const texts = splitIntoFrames(encodable).map((frame) => encodeFrame(frame[0]!.vehicle, origin, frame));
      await Promise.all(texts.map((text) => connection.sendMessage(frameKind, text)));
    },
    async endReplay(summary) {
      if (summary) await writeControlMessage(summary);
    },
  };
}
