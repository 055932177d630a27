# Start the server first: vllm serve HuggingFaceTB/SmolLM2-135M-Instruct --host 127.0.0.1 --dtype float32
syllabus: ../examples/syllabi/mathematics.md
generate:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  base_url: http://127.0.0.1:8000/v1
  n: 200
  seed: 1
  words: 200
  max_tokens: 700
  attempts: 6
  temperature: 0.6
  extra: {top_k: 50, repetition_penalty: 1.1}
  timeout: 3000
