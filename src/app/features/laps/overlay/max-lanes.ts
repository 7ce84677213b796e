export const MAX_LANES = 8;
