export function computeSum(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

/** Returns NaN if `values` is empty. */
export function computeMean(values: readonly number[]): number {
  return computeSum(values) / values.length;
}

/** Returns the sample standard deviation, or NaN for fewer than two values. */
export function computeStandardDeviation(values: readonly number[]): number {
  if (values.length < 2) return Number.NaN;
  const mean = computeMean(values);
  return Math.sqrt(computeSum(values.map((value) => (value - mean) ** 2)) / (values.length - 1));
}
