import { formatTimeUs, parseTimeUs } from '../../protocol/signal';

const RUN_ID_PATTERN = /^(.+)-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/s;

/** Returns an id such as `pw01-20270501T093000Z`. `startUs` is a whole second. */
export function formatRunId(vehicle: string, startUs: number): string {
  return `${vehicle}-${formatTimeUs(startUs).replace(/[-:]|\.\d+/g, '')}`;
}

export function parseRunId(id: string): { vehicle: string; startUs: number } | undefined {
  const [, vehicle, year, month, day, hour, minute, second] = RUN_ID_PATTERN.exec(id) ?? [];
  const startUs = parseTimeUs(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  return vehicle === undefined || Number.isNaN(startUs) ? undefined : { vehicle, startUs };
}
