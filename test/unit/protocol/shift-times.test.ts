import { expect, test } from 'vitest';
import { shiftControlMessage } from '../../../src/protocol/shift-times';

const createMessages = (timeUs) => {
  const span = { fromUs: timeUs, toUs: timeUs + 1 };
  return [
    { type: 'hello', nowUs: timeUs, liveFromUs: timeUs, generatedHistory: span, windowUs: 60, clockStepUs: 3 },
    { type: 'heartbeat', nowUs: timeUs, ...span, missing: [span], uncertain: [{ vehicle: 'car', ...span }] },
  ];
};

test('shifting a control message changes each time and no duration', () => {
  expect(createMessages(100).map((message) => shiftControlMessage(message, -7))).toEqual(createMessages(93));
});
