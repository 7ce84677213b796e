/** The loads of `npm run bench relay decoded`. Each has 400 signals, whose values are 12-bit readings with a scale. */
const MESSAGE_COUNT = 50;
const SIGNALS_PER_MESSAGE = 8;
const ROWS_PER_BATCH = 25;

const createArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));
const createReading = () => Math.floor(Math.random() * 4096);
const getWallUs = () => Math.floor((performance.timeOrigin + performance.now()) * 1000);
const formatHex = (value, digitCount) => value.toString(16).padStart(digitCount, '0');

/** Four signals in each classic frame, which is about the mean of a real car's bus. */
export const BENCH_DBC = createArray(2 * MESSAGE_COUNT, (id) => [
  `BO_ ${id} Message${id}: 8 ECU`,
  ...createArray(4, (index) => ` SG_ Signal${index} : ${16 * index + 7}|16@0+ (0.1,-40) [0|0] "V" ECU`),
])
  .flat()
  .join('\n');

/** `createText` returns the message with the given index, which has `samplesPerMessage` samples. */
export const DECODED_LOADS = [
  {
    label: 'CAN frames as candump lines on standard input',
    transport: 'stdin',
    samplesPerMessage: 4,
    createText: (index) =>
      `(${(getWallUs() / 1e6).toFixed(6)}) can0 ${formatHex(index % (2 * MESSAGE_COUNT), 3)}#${createArray(4, () => formatHex(createReading(), 4)).join('')}\n`,
  },
  {
    label: 'JSON batches of objects over MQTT',
    transport: 'mqtt',
    samplesPerMessage: SIGNALS_PER_MESSAGE * ROWS_PER_BATCH,
    createText: (index) => {
      const createFields = () =>
        createArray(SIGNALS_PER_MESSAGE, (field) => `"ecu${index % MESSAGE_COUNT}_${field}":${createReading() / 10}`);
      const startMs = Date.now() - 2 * ROWS_PER_BATCH;
      return `[${createArray(ROWS_PER_BATCH, (row) => `{"ts":${startMs + 2 * row},${createFields()}}`)}]`;
    },
  },
  {
    label: 'JSON lists of named samples over MQTT',
    transport: 'mqtt',
    samplesPerMessage: MESSAGE_COUNT * SIGNALS_PER_MESSAGE,
    createText: () => {
      const nowMs = Date.now();
      // The signals of one CAN frame share a timestamp.
      const createSample = (index) =>
        `{"name":"signal_${index}","ts":${nowMs - (index >> 2)},"value":${createReading() / 10}}`;
      return `{"signals":[${createArray(MESSAGE_COUNT * SIGNALS_PER_MESSAGE, createSample)}]}`;
    },
  },
];
