from deploy.generate.files import generated

for path, content in generated().items():
    path.write_text(content, encoding="utf-8")
