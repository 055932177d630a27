syllabus: ../examples/syllabi/mathematics.md
generate:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  n: 200
  seed: 4
  words: 200
  max_tokens: 700
  attempts: 6
  concurrency: 25
