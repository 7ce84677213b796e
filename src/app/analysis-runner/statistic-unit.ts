import type { LapStatistic } from '../../analysis/definitions';
import { type DisplayUnit, getSourceUnit } from '../workspace/display-units';

/** Returns the unit of a lap's `statistic` of a signal that is shown in `signalUnit`. */
export function getStatisticUnit(signalUnit: DisplayUnit, statistic: LapStatistic['statistic']): DisplayUnit {
  const { unit, conversion } = signalUnit;
  if (statistic === 'change') return { unit, conversion: conversion && { ...conversion, offset: 0 } };
  if (statistic !== 'integral') return { unit, conversion };
  // With an offset, the converted integral would depend on the time for which the signal had data.
  return conversion?.offset ? { unit: `${getSourceUnit(signalUnit)}·s` } : { unit: unit && `${unit}·s`, conversion };
}
