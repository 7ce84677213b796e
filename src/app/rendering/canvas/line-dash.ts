import { getDashPattern, type Trace } from '../traces/traces';

/** Returns the trace's dash pattern for `setLineDash`. It is empty for a solid line. */
export function getLineDash(trace: Pick<Trace, 'dashIndex'>, remPx: number): number[] {
  const runs = getDashPattern(trace).map(Number).join('').match(/1+|0+/g)!;
  return runs.length > 1 ? runs.map(({ length }) => (length * remPx) / 5) : [];
}
