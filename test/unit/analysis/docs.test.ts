import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { FUNCTION_HELP } from '../../../src/analysis';
import { AnalysisConfigSchema } from '../../../src/analysis/definitions';
import { AnalysisFixture } from '../../support/analysis';

const manual = readFileSync('docs/analysis.md', 'utf8');

test("the manual's example is a valid configuration", () => {
  const example = JSON.parse(/```json(.*?)```/s.exec(manual)[1]);
  expect(v.parse(AnalysisConfigSchema, example)).toEqual(example);
  expect(new AnalysisFixture(example).analysis.getRuleStatus('80kw')).toEqual({
    missingSignals: ['bms_pack_voltage', 'bms_pack_current'],
  });
});

test('the manual names every function', () => {
  expect(FUNCTION_HELP.filter(({ name }) => !new RegExp(`\`${name}[\`(]`).test(manual))).toEqual([]);
});
