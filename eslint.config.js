import js from "@eslint/js";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  {
    rules: {
      // The type checker knows each environment's globals.
      "no-undef": "off",
      eqeqeq: ["error", "smart"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text must stay text: build elements instead.",
        })),
      ],
    },
  },
];
