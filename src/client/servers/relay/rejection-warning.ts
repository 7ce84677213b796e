import type { MessageRejection } from '../../../protocol/messages';

function describeReason({ reason, limit }: MessageRejection): string {
  const limitText = limit?.toLocaleString('en-US');
  switch (reason) {
    case 'too_many_vehicle_signals':
      return `the car is over the limit of ${limitText} signal names (--max-vehicle-signals)`;
    case 'too_many_signals':
      return `all cars together are over the limit of ${limitText} signal names (--max-signals)`;
    case 'too_many_vehicles':
      return `there are more than ${limitText} cars (--max-vehicles)`;
    default:
      return `they are not valid (${reason.replaceAll('_', ' ')})`;
  }
}

/** The text omits `count`, so that it stays the same while the rejections continue, and is reported once. */
export function formatRejectionWarning(rejection: MessageRejection): string {
  const source = rejection.vehicle === undefined ? '' : ` from ${rejection.vehicle}`;
  return `The relay dropped messages${source}: ${describeReason(rejection)}. The first was ${rejection.topic}.`;
}
