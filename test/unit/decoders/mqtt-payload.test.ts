import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  decodeTopicLevel,
  encodeMapacheRow,
  parseDescriptionPayload,
  parseSamplePayload,
} from '../../../src/decoders/mqtt-payload';
import { createFrameEncoder, createMessageDecoder } from '../../../src/protocol/messages';
import { DESCRIPTION_TOPIC_PREFIX, getDescriptionTopic, getSampleTopic } from '../../../src/protocol/mqtt';
import { createMutatedTextArbitrary, getFuzzOptions, JSON_FRAGMENTS } from '../../support/fuzz';

const TIME = '2027-01-02T03:04:05.678Z';
const ROW = {
  id: 'a',
  timestamp: 5,
  vehicle_id: 'car',
  name: 'x',
  value: 1.5,
  raw_value: 15,
  produced_at: TIME,
  created_at: TIME,
};
const PAYLOADS = [
  JSON.stringify(ROW),
  '{"vehicle_id":"car","name":"x","timestamp":5,"value":-0,"raw_value":2}',
  '{"value":3,"timestamp":7}',
  '+3.5\0',
  '-inf',
  '{"signals":[{"name":"x","unit":"m","states":[[1,"on"]]}],"lapMarksUs":[1],"layout":"demo"}',
];

test('a mutated payload is rejected, or reaches a client as the same sample in both frame kinds', async () => {
  const topics = createMutatedTextArbitrary(['car/x', 'car/a%2Fb/c'], [...'/%', '%00', '%C2', '%E0%A4']);
  const property = fc.property(
    topics,
    createMutatedTextArbitrary(PAYLOADS, [...JSON_FRAGMENTS, '\r', '\0']),
    (topic, text) => {
      expect(parseDescriptionPayload(text)).toBeDefined();
      const parsed = parseSamplePayload(`query/live/${topic}`, text);
      if (typeof parsed === 'string') return;
      parsed.signal.timestamp ||= 1;
      const { name, timestamp: carUs, value, vehicle_id } = parsed.signal;
      const json = parsed.json ?? encodeMapacheRow(parsed, 9);
      expect(json).not.toMatch(/[\r\n]/);
      expect(JSON.parse(json)).toMatchObject({ vehicle_id, name });
      for (const kind of ['rows', 'columns']) {
        const frame = createFrameEncoder(kind)(vehicle_id, 'live', [{ name, carUs, ingestUs: 9, value, json }]);
        expect(createMessageDecoder()(frame)).toMatchObject({ names: [name], carUs: [carUs], values: [value] });
      }
    },
  );
  await fc.assert(property, getFuzzOptions(1, 1_000));
});

test('any vehicle and name round-trip through their topics', async () => {
  const nameArbitrary = fc.string({ unit: fc.constantFrom(...'a/+#%2F\0\u007f\u0085°😀'), minLength: 1 });
  const property = fc.property(nameArbitrary, nameArbitrary, (vehicle_id, name) => {
    expect(parseSamplePayload(getSampleTopic({ vehicle_id, name }), '1').signal).toMatchObject({
      vehicle_id,
      name,
    });
    expect(decodeTopicLevel(getDescriptionTopic(vehicle_id).slice(DESCRIPTION_TOPIC_PREFIX.length))).toBe(vehicle_id);
  });
  await fc.assert(property, getFuzzOptions(1));
});
