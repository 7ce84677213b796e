import { getSampleKey, type ModelSample } from './mapache-model';

/**
 * Publishes frames of four signals (`frame0_a` to `frame0_d`, and so on) at a constant rate, and records what it
 * published. Each frame is delayed by up to `disorderMs` after its `created_at`, as a database insert would delay it.
 * `server` must publish a sample and give its current time in µs.
 */
export function startCar(
  server,
  {
    vehicle = 'kestrel',
    samplesPerSecond = 2000,
    frameKinds = 5,
    disorderMs = 50,
    historySec = 0,
    carOffsetUs = 0,
  } = {},
) {
  const periodUs = 4e6 / samplesPerSecond;
  const published: ModelSample[] = [];
  let pendingFrames = [];
  let frameCount = 0;
  let nextUs = server.nowUs() - historySec * 1e6;

  const createFrame = (carUs, createdUs) => {
    const kind = frameCount++ % frameKinds;
    return [...'abcd'].map((letter, index) => ({
      vehicle,
      name: `frame${kind}_${letter}`,
      carUs: Math.round(carUs + carOffsetUs),
      createdUs: Math.round(createdUs),
      value: Math.round(1000 * Math.sin(carUs / 2e6 + kind + index)) / 10,
    }));
  };
  const publishSamples = (samples) => {
    for (const sample of samples) {
      server.publish(sample);
      published.push(sample);
    }
  };
  const publishDueFrames = (getCreatedUs) => {
    const nowUs = server.nowUs();
    for (; nextUs <= nowUs; nextUs += periodUs) {
      const createdUs = getCreatedUs(nextUs);
      pendingFrames.push({
        dueUs: createdUs + Math.random() * disorderMs * 1000,
        samples: createFrame(nextUs - 20_000, createdUs),
      });
    }
    const dueFrames = pendingFrames.filter(({ dueUs }) => dueUs <= nowUs).sort((a, b) => a.dueUs - b.dueUs);
    pendingFrames = pendingFrames.filter(({ dueUs }) => dueUs > nowUs);
    for (const { samples } of dueFrames) publishSamples(samples);
  };
  publishDueFrames((timeUs) => timeUs);
  const startTimer = () => setInterval(() => publishDueFrames(server.nowUs), 4);
  let timer = startTimer();

  return {
    vehicle,
    published,
    /** Publishes `sampleCount` extra samples at once, as when the car's radio sends a backlog. */
    publishBurst(sampleCount) {
      for (let index = 0; index < sampleCount / 4; index++)
        publishSamples(createFrame(nextUs - 5e6 + index * 7 + 0.5 + (frameCount % 5) * 1e5, server.nowUs()));
    },
    stop() {
      clearInterval(timer);
      for (const { samples } of pendingFrames.splice(0)) publishSamples(samples);
    },
    resume() {
      nextUs = server.nowUs();
      timer = startTimer();
    },
  };
}

/**
 * Counts the samples published from `sinceUs` that are absent from `receivedKeys`, and the keys that are duplicated.
 */
export function countDeliveryErrors(published, receivedKeys, sinceUs = 0) {
  const received = new Set(receivedKeys);
  const lost = published.filter(
    ({ vehicle, name, carUs, createdUs }) => createdUs >= sinceUs && !received.has(getSampleKey(vehicle, name, carUs)),
  );
  return { lost: lost.length, repeated: receivedKeys.length - received.size };
}
