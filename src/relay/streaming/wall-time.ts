/**
 * The relay keeps all its state in relay time, which never steps, and the protocol uses wall time. A stream converts
 * between them with the `stepUs` that the clock had when it opened.
 */
import type { DecodedStreamRequest } from '../../protocol/request';
import { shiftControlMessage, shiftRequestTime } from '../../protocol/shift-times';
import type { StreamEncoder } from './encoder';

export function toRelayTimeRequest(request: DecodedStreamRequest, stepUs: number): DecodedStreamRequest {
  return {
    ...request,
    cursorUs: shiftRequestTime(request.cursorUs, -stepUs),
    sinceUs: shiftRequestTime(request.sinceUs, -stepUs),
    untilUs: shiftRequestTime(request.untilUs, -stepUs),
  };
}

/** Without `hasFrames`, samples have no ingest time on the wire, and streams share their encoding. */
export function createWallTimeEncoder(encoder: StreamEncoder, stepUs: number, hasFrames: boolean): StreamEncoder {
  if (stepUs === 0) return encoder;
  return {
    writeControlMessage: (message) => encoder.writeControlMessage(shiftControlMessage(message, stepUs)),
    writeSamples: (origin, samples) =>
      encoder.writeSamples(
        origin,
        hasFrames ? samples.map((sample) => ({ ...sample, ingestUs: sample.ingestUs + stepUs })) : samples,
      ),
    endReplay: (summary) => encoder.endReplay(summary && shiftControlMessage(summary, stepUs)),
  };
}
