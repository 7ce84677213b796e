const createNotes = (frontWing: string, tyrePressure: string, antiRollBar: string) =>
  `Front wing: ${frontWing}\nRear wing: 22°\nTyre pressure: ${tyrePressure}\nFront anti-roll bar: ${antiRollBar}\nRide height: 35 mm`;

/** The set-up notes of the demo's cars until the user enters others, and those of its earlier run. */
export const SETUP_NOTES = {
  current: createNotes('16°', '0.8 bar', 'medium'),
  earlier: createNotes('14°', '0.95 bar', 'soft'),
};
