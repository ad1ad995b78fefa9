import { defineConfig } from "vite";

export default defineConfig({
  html: { cspNonce: "STEPWELL_NONCE" },
  // Picks the build of Markdown's entity decoder that does without innerHTML, which the page's policy forbids.
  resolve: { conditions: ["worker", "module", "browser", "development|production"] },
  build: {
    outDir: "../src/stepwell/server/page",
    emptyOutDir: true,
    // The first with light-dark(), which the theme switch needs as it is.
    target: ["chrome123", "firefox120", "safari17.5"],
    // Libraries mark their files "use client", which means nothing here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    reportCompressedSize: false,
    license: { fileName: "assets/licenses.md" },
  },
});
