"""The Learn page's figures: one module a lesson, whose ``figure`` draws that lesson's result."""
