hidden: true
stress: {failing_tools: false}
prompt: Sell tea.
golden: sell("tea", 5)
graders: {refused: E321}
