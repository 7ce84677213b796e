const OPTIONAL_SUITES = {
  PITWALL_SAMPLES: 'reads real captures and logs',
  PITWALL_REPLICAS: 'needs Mosquitto, nginx and socat',
  PITWALL_DELIVERY: 'installs the package and drives Firefox and WebKit',
};

/** Vitest calls this once per project. Only the root project prints, to avoid duplicate lines. */
export default function reportSkippedSuites(project) {
  for (const [variable, suite] of Object.entries(OPTIONAL_SUITES)) {
    if (project.isRootProject() && !process.env[variable])
      console.info(`${variable} is not set, so the suite that ${suite} is skipped.`);
  }
}
