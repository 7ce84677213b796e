import { expect, test } from 'vitest';
import { renameChannelReferences } from '../../../src/app/features/channels/rename-channel';
import { createLayout, createPage, createPanel } from '../../../src/app/workspace/edits';

test.each([
  ['kw + kw2 * kw', 'p + kw2 * p'],
  ['( kw ) > 1 ? -kw : abs((kw))', '( p ) > 1 ? -p : abs((p))'],
  [`"kw" + 'kw' + "kw max" + max("kw*")`, 'p + p + "kw max" + max("kw*")'],
  ['kw +', 'kw +'],
])('renames kw in %s', (expression, expected) => {
  const layout = { ...createLayout([]), channels: [{ name: 'other', expression }] };
  expect(renameChannelReferences(layout, 'kw', 'p').channels[0].expression).toBe(expected);
});

test('renames a channel everywhere in a layout, quoting and escaping as needed', () => {
  const createSample = (name, reference, pattern) => ({
    ...createLayout([
      {
        ...createPage('Page', [
          createPanel('xy', [pattern, 'm*'], {
            id: 'p',
            settings: { x: name, axes: 'max', limits: [{ signal: name }] },
          }),
        ]),
        id: 'page',
      },
    ]),
    signals: [pattern],
    styles: [{ pattern, label: 'max' }],
    alarms: [
      { id: 'a', name, kind: 'limit', signal: name, gate: `${reference} > 0` },
      { id: 'b', name: 'B', kind: 'expression', expression: `max(${reference}, 1)` },
    ],
    laps: {
      source: { kind: 'counter', signal: name },
      figures: [{ signal: name, statistic: 'max' }],
      traceSignals: [name],
    },
  });
  expect(renameChannelReferences(createSample('max', 'max', 'max'), 'max', 'P [$&]')).toEqual(
    createSample('P [$&]', '"P [$&]"', 'P [\\[]$&]'),
  );
});
